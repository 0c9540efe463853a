"""A planner of MiniMalloc's CSV, to show the bridge: python first_fit.py INPUT OUTPUT CAPACITY."""

import csv
import sys

source, target, capacity = sys.argv[1:]
with open(source, newline="") as file:
    rows = list(csv.DictReader(file))

placed = []
for row in rows:
    lower, upper, size = (int(row[column]) for column in ("lower", "upper", "size"))
    alignment, offset = int(row.get("alignment", 1)), 0
    for low, high, other_lower, other_upper in sorted(placed):
        if lower < other_upper and other_lower < upper and offset < high and low < offset + size:
            offset = high + -high % alignment
    if offset + size > int(capacity):
        sys.exit(1)
    placed.append((offset, offset + size, lower, upper))
    row["offset"] = offset

with open(target, "w", newline="") as file:
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
