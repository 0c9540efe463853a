"""Inductor fails on a `nested_compile_region` that reads no tensor and is called twice.

`InvokeSubgraph.create` takes the device from the first tensor among the operands, and asserts that there is one.
An argument that the region does not use is no help.

Target: torch 2.13.0
Kind: error
Workaround: make it a plain function
Reported: no
Shows: target: invoke_subgraph
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compiler.nested_compile_region
def positions():
    return torch.arange(2.0)


def main(x):
    return x * positions() + positions()


seen = torch.compile(main, fullgraph=True)(torch.ones(2)).tolist()
print("expected [0.0, 2.0] seen", seen)
sys.exit(seen != [0.0, 2.0])
