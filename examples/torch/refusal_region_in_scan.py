"""Autograd fails on a `scan` that calls a `nested_compile_region`.

Target: torch 2.13.0
Kind: error
Workaround: call a plain function
Reported: no
Shows: object has no attribute 'mode'
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compiler.nested_compile_region
def product(a, b):
    return a * b


def main(first, rows):
    return scan(lambda carried, row: (product(carried, row), ()), first, rows)[0]


x = torch.ones(2, requires_grad=True)
torch.compile(main, fullgraph=True, backend="aot_eager")(x, torch.full((3, 2), 2.0)).sum().backward()
print("expected [8.0, 8.0] seen", x.grad.tolist())
sys.exit(x.grad.tolist() != [8.0, 8.0])
