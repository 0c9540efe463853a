"""Inductor fails on a `nested_compile_region` that is called twice and calls another one twice.

`gen_schema` traces the inner region with no decompositions. That graph is cached, and is the one that gets lowered.
A `cond` whose branch calls a region twice fails likewise. The error names an operation of the region.

Target: torch 2.13.0
Kind: error
Workaround: make the inner one a plain function
Reported: no
Shows: both a fallback and a decomp for same op
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compiler.nested_compile_region
def pick(x, index):
    return x.index_select(0, index)


@torch.compiler.nested_compile_region
def difference(x, y, index):
    return pick(x, index) - pick(y, index)


def main(x, y, index):
    return difference(x, y, index) * difference(y, x, index)


inputs = torch.tensor([1.0, 2.0]), torch.tensor([3.0, 5.0]), torch.tensor([1])
seen = torch.compile(main, fullgraph=True)(*inputs).tolist()
print("expected [-9.0] seen", seen)
sys.exit(seen != [-9.0])
