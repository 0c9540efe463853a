"""Inductor cannot compile a `scan` that carries one tensor and stacks nothing.

Target: torch 2.13.0
Kind: error
Workaround: carry a second tensor, or give each round an output
Reported: no
Shows: getitem> is not an OpOverload
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


def main(first, rows):
    return scan(lambda total, row: (total + row, ()), first, rows)[0]


seen = torch.compile(main, fullgraph=True)(torch.zeros(2), torch.ones(3, 2)).tolist()
print("expected [3.0, 3.0] seen", seen)
sys.exit(seen != [3.0, 3.0])
