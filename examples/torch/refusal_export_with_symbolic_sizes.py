"""`torch.export` refuses a loop that carries the result of a `cond` with a `cat` in one branch.

No shape is dynamic, but the blocks are traced with a symbol for each length, so the two branches seem to differ.
A branch that reshapes a transposed tensor fails for the same reason.

Target: torch 2.13.0
Kind: error
Workaround: `strict=True`
Reported: no
Shows: Expected body_fn_output and carried_inputs to have same metadata
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


class Main(torch.nn.Module):
    def forward(self, first, head, tail):
        def body(i, x):
            return i + 1, torch.cond(i < 1, lambda: torch.cat([head, tail]), lambda: x * 2)

        return torch.while_loop(lambda i, x: i < 2, body, (torch.tensor(0), first))[1]


inputs = torch.zeros(5), torch.ones(2), torch.ones(3)
seen = torch.export.export(Main(), inputs).module()(*inputs).tolist()
print("expected", [2.0] * 5, "seen", seen)
sys.exit(seen != [2.0] * 5)
