"""A gradient is wrong if the operand of a `nested_compile_region` that is called twice is also used outside it.

The region gives its operand back to be saved for the backward pass, and the graph around it saves that tensor too.
`collect_fw_donated_buffer_idxs` does not check whether two saved tensors share storage, so Inductor overwrites one
before the region's backward pass reads the other. The overwriting is outside the region, so the fix for
`wrong_gradient_overwritten.py` does not cure it.

Target: torch 2.13.0
Kind: wrong result
Workaround: `torch._functorch.config.donated_buffer = False`
Reported: no
Shows: seen [1.25, 1.25]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compiler.nested_compile_region
def layer(x, weight):
    return x @ weight


def main(x, weight):
    hidden = layer(x, weight)
    return layer(hidden, weight) * hidden


weight = torch.eye(2, requires_grad=True)
torch.compile(main, fullgraph=True)(torch.ones(1, 2, requires_grad=True), weight).mean().backward()
print("expected [1.5, 1.5] seen", weight.grad[0].tolist())
sys.exit(weight.grad[0].tolist() != [1.5, 1.5])
