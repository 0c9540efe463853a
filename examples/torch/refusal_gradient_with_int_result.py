"""Autograd fails on a `cond` that gives an int tensor beside a float one.

A `scan` fails in the same place if it carries a counter, or gives anything else that needs no gradient.

Target: torch 2.13.0
Kind: error
Workaround: none known
Reported: no
Shows: outs_to_grad length (1) != tangents length (2)
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(c, x, n):
    return torch.cond(c, lambda: (x * 2, n + 1), lambda: (x * 3, n - 1))


x = torch.ones(2, requires_grad=True)
y, _ = torch.compile(main, fullgraph=True, backend="aot_eager")(torch.tensor(True), x, torch.tensor(0))
y.sum().backward()
print("expected [2.0, 2.0] seen", x.grad.tolist())
sys.exit(x.grad.tolist() != [2.0, 2.0])
