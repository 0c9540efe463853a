"""A first-fit memory planner that speaks the protocol itself: anfcheck run --cmd 'python3 planner.py'."""

import json
import sys


def plan(problem):
    placed = []  # (offset, end, first node, last node), for each tensor so far
    for tensor in problem["tensors"]:
        first, last = tensor["producer"], max([tensor["producer"], *tensor["consumers"]])
        offset = 0
        for low, high, other_first, other_last in sorted(placed):
            if first <= other_last and other_first <= last and low < offset + tensor["size"]:
                offset = max(offset, high)
        placed.append((offset, offset + tensor["size"], first, last))
    return {"offsets": [row[0] for row in placed], "footprint": max((row[1] for row in placed), default=0)}


HELLO = {"name": "python-planner", "operations": {"plan": {}}}
for line in map(json.loads, sys.stdin):
    result = HELLO if line["operation"] == "hello" else plan(line["request"])
    print(json.dumps({"id": line["id"], "result": result}), flush=True)
