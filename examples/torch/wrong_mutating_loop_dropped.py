"""Inductor drops a `while_loop` that changes a captured tensor if the loop's results are unused.

The docs allow such a change during inference. `WhileLoop.create` records changes only to carried tensors, so the
scheduler takes the loop for dead code.

Target: torch 2.13.0
Kind: wrong result
Workaround: `torch._inductor.config.use_dce = False`
Reported: https://github.com/pytorch/pytorch/pull/195393 (for a change that is lost while the loop still runs)
Shows: expected [2.0] seen [0.0]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(state):
    def body(i):
        state.add_(1)
        return (i + 1,)

    torch.while_loop(lambda i: i < 2, body, (torch.tensor(0),))


state = torch.zeros(1)
with torch.no_grad():
    torch.compile(main, fullgraph=True)(state)
print("expected [2.0] seen", state.tolist())
sys.exit(state.tolist() != [2.0])
