"""A planner that stacks its tensors, and misbehaves in the ways named by its arguments.

Most moods show only on problems of three tensors or more.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time

MOODS = sys.argv[1:]
CACHE = {}
LEAKED = []
NASTY = "\x1b[2J<script>alert(1)</script>&\x00[bold]\n::error::x"


def next_chance():
    """It goes on from one process to the next, and is the same in every run of a test."""
    with open("chances", "ab") as drawn:
        drawn.write(b".")
        return random.Random(drawn.tell()).random()


def plan(problem):
    offsets, top = [], 0
    for tensor in problem["tensors"]:
        offsets.append(top)
        top += tensor["size"]
    many = len(offsets) >= 3
    if many and "leaks-on-three" in MOODS:
        LEAKED.append(problem)
    if many and ("overlap" in MOODS or ("flaky" in MOODS and next_chance() < 0.4)):
        offsets = [0] * len(offsets)
    if "common-and-rare" in MOODS:
        kinds = {tensor["lifelong"] for tensor in problem["tensors"]}
        if any(node["stream"] for node in problem["nodes"]) or kinds != {"none"}:
            offsets = [0] * len(offsets)
    if ("leak" in MOODS and asked > 20) or ("word" in MOODS and len(problem["nodes"]) > 64):
        offsets = [0] * len(offsets)
    if "worse-with-age" in MOODS and len(offsets) >= (4 if asked > 5 else 5):
        offsets = [0] * len(offsets)
    result = {"offsets": offsets, "footprint": top}
    return CACHE.setdefault(len(offsets), result) if "stale" in MOODS else result


def misbehave(call):
    print("about to misbehave", NASTY, file=sys.stderr, flush=True)
    if "segfault" in MOODS:
        os.kill(os.getpid(), signal.SIGSEGV)
    if "exit" in MOODS:
        sys.exit(3)
    if "hang" in MOODS:
        open("hanging", "w").close()
        time.sleep(600)
    while "flood" in MOODS:
        sys.stdout.write("x" * 1_000_000)
    while "flood-stderr" in MOODS:
        sys.stderr.write("x" * 100_000)
        time.sleep(0.05)
    lines = {
        "nonsense": "Segmentation fault " + NASTY.replace("\n", ""),
        "wrong-type": json.dumps({"id": call["id"], "result": {"offsets": "none", "footprint": 0}}),
        "wrong-id": json.dumps({"id": -5, "result": plan(call["request"])}),
        "empty": json.dumps({"id": call["id"]}),
        "deep": f'{{"id": {call["id"]}, "extra": {"[" * 100_000}',
        "twice": 2 * (json.dumps({"id": call["id"], "result": plan(call["request"])}) + "\n"),
        "refuse": json.dumps({"id": call["id"], "error": {"kind": "too-hard", "message": NASTY}}),
    }
    return next((lines[mood] for mood in MOODS if mood in lines), None)


if "offspring" in MOODS:
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)", *MOODS]
    subprocess.Popen(sleeper)
    subprocess.Popen(sleeper, start_new_session=True)

for asked, line in enumerate(sys.stdin):  # noqa: B007
    call = json.loads(line)
    if call["operation"] == "hello":
        features = ["streams", "lifelong"] if "common-and-rare" in MOODS else []
        name = NASTY if "nasty" in MOODS else "moody"
        result = {"name": name, "operations": {"plan": {"features": features}}, "unknown": 1}
    else:
        if "slow-start" in MOODS:
            MOODS.remove("slow-start")
            time.sleep(1.2)
        if "logs-when-told" in MOODS:
            MOODS.remove("logs-when-told")
            open("waiting", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.01)
            print("more than a pipe holds\n" * 20_000, file=sys.stderr, flush=True)
        if "dawdles" in MOODS:
            time.sleep(0.06)
        if "record" in MOODS:
            with open(f"requests-{os.getpid()}.jsonl", "a") as record:
                print(json.dumps(call["request"]), file=record)
        if len(call["request"]["tensors"]) >= 3 and (reply := misbehave(call)):
            print(reply, flush=True)
            continue
        result = plan(call["request"])
    print(json.dumps({"id": call["id"], "result": result}), flush=True)

if "aborts-at-the-end" in MOODS:
    print("ERROR: LeakSanitizer: detected memory leaks\n" + "    #0 frame\n" * 3, file=sys.stderr, flush=True)
    os.abort()
if LEAKED:
    print("ERROR: LeakSanitizer: detected memory leaks", file=sys.stderr)
    sys.exit(23)
if "never-ends" in MOODS:
    time.sleep(600)
if "talks-at-the-end" in MOODS:
    for stream in (sys.stdout, sys.stderr):
        print("more than a pipe holds\n" * 20_000, file=stream)
