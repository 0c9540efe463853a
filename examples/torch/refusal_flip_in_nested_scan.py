"""Inductor refuses a `flip` under autograd if it stands in a `scan` within a `scan`.

The inner step is differentiated after `flip` has been decomposed into `prims.rev`, which has no derivative.

Target: torch 2.13.0
Kind: error
Workaround: reverse with `torch.stack` of the elements
Reported: no
Shows: Trying to backward through prims.rev.default
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


def inner(state, row):
    return state + row, state.flip(0)


def main(first, blocks):
    return scan(lambda state, rows: scan(inner, state, rows), first, blocks)[1]


first = torch.ones(2, requires_grad=True)
torch.compile(main, fullgraph=True)(first, torch.ones(2, 3, 2)).sum().backward()
print("expected [6.0, 6.0] seen", first.grad.tolist())
sys.exit(first.grad.tolist() != [6.0, 6.0])
