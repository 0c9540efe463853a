"""Inductor refuses a `scan` in a `scan` under autograd if the inner one captures two tensors of one shape.

The inner backward `scan` starts the gradient of each from zeros. Common subexpression elimination makes those one
tensor, which the check for aliases then rejects.

Target: torch 2.13.0
Kind: error
Workaround: `torch._functorch.config.cse = False`
Reported: no
Shows: scan might be aliasing the input or the output
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


def main(first, blocks, weight, bias):
    def inner(state, row):
        new = state + row * weight + bias
        return new, new * 2

    return scan(lambda state, rows: scan(inner, state, rows), first, blocks)[1]


first, weight, bias = (torch.ones(1, requires_grad=True) for _ in range(3))
torch.compile(main, fullgraph=True)(first, torch.ones(2, 2, 1), weight, bias).sum().backward()
print("expected [20.0] seen", bias.grad.tolist())
sys.exit(bias.grad.tolist() != [20.0])
