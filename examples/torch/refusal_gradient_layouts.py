"""Autograd fails on a `cond` if one branch transposes a tensor, although both give contiguous results.

The backward pass is another `cond`, whose branches give gradients of different strides. A `cat` fails likewise, on
the offset of its gradient.

Target: torch 2.13.0
Kind: error
Workaround: transpose before the `cond`
Reported: no
Shows: The sorted order of strides of the two branches' output doesn't match
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(c, x):
    return torch.cond(c, lambda: x.t().contiguous(), lambda: x * 2)


x = torch.ones(2, 2, requires_grad=True)
torch.compile(main, fullgraph=True, backend="aot_eager")(torch.tensor(True), x).sum().backward()
print("expected [[1.0, 1.0], [1.0, 1.0]] seen", x.grad.tolist())
sys.exit(x.grad.tolist() != [[1.0, 1.0], [1.0, 1.0]])
