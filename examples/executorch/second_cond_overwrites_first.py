"""The result of one `torch.cond` is overwritten when another runs.

The subgraphs of all control flow operators are planned into the same bytes, and `cond` hands on the tensor that its
branch made without copying it. So `b` is written over `a`, and `a - b` is 0. Exits with 0 if the result is right.

Target: executorch 1.5.1
Kind: wrong result
Workaround: none known
Reported: https://github.com/pytorch/executorch/issues/21490
"""

import sys

import torch
from executorch.exir import to_edge
from executorch.runtime import Runtime


class Model(torch.nn.Module):
    def forward(self, p, x):
        a = torch.cond(p, lambda x: x + x, lambda x: x - x, [x])
        b = torch.cond(p, lambda x: x * x, lambda x: x - x, [x])
        return a - b


p, x = torch.tensor(True), torch.tensor([3.0, 5.0])
program = to_edge(torch.export.export(Model(), (p, x))).to_executorch()
(seen,) = Runtime.get().load_program(program.buffer).load_method("forward").execute((p, x))
expected = (x + x) - (x * x)
print(f"expected {expected.tolist()}, seen {seen.tolist()}")
sys.exit(not torch.equal(seen, expected))
