"""The backward pass of a `cond` overwrites the gradient that it is given, so `cond(...) + x` has a wrong gradient.

Inductor may overwrite the saved tensors of a backward graph, which it knows by their positions among the graph's
arguments. It applies those positions to the arguments of each branch too.
In a `scan`, a branch may so reuse one row of a stacked tensor for its result, and fail the check that it is aligned.

Target: torch 2.13.0
Kind: wrong result
Workaround: `torch._functorch.config.donated_buffer = False`
Reported: https://github.com/pytorch/pytorch/pull/192840
Shows: seen [4.0, 4.0]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(x):
    return torch.cond(x.sum() > 0, lambda: x * 2, lambda: x * 5) + x


x = torch.ones(2, requires_grad=True)
torch.compile(main, fullgraph=True)(x).sum().backward()
print("expected [3.0, 3.0] seen", x.grad.tolist())
sys.exit(x.grad.tolist() != [3.0, 3.0])
