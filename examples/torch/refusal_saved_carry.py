"""Inductor refuses a `scan` under autograd if the backward pass needs the value that a round carries on.

That value is also stacked to be saved, so the step gives one tensor twice.

Target: torch 2.13.0
Kind: error
Workaround: carry a clone of it
Reported: https://github.com/pytorch/pytorch/issues/195977
Shows: scan might be aliasing the input or the output
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


def step(carried, row):
    new = torch.exp(carried * row)
    return new, new + 1


x = torch.ones(1, requires_grad=True)
torch.compile(lambda x, rows: scan(step, x, rows), fullgraph=True)(x, torch.zeros(2, 1))[1].sum().backward()
print("expected [0.0] seen", x.grad.tolist())
sys.exit(x.grad.tolist() != [0.0])
