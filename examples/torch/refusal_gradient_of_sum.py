"""Autograd fails on a `scan` that only adds up its rows.

Nothing is stacked and nothing is saved, so the backward `scan` has no tensor to take its length from.

Target: torch 2.13.0
Kind: error
Workaround: give each round an output
Reported: no
Shows: list index out of range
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


first, rows = torch.zeros(2, requires_grad=True), torch.ones(3, 2, requires_grad=True)
torch.compile(main, fullgraph=True, backend="aot_eager")(first, rows).sum().backward()
print("expected [1.0, 1.0] seen", first.grad.tolist())
sys.exit(first.grad.tolist() != [1.0, 1.0])
