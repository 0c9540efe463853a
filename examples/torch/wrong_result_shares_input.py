"""Inductor gives back the very tensor that a result was copied into, so the next call changes the earlier result.

The same happens to a clone of a tensor that a `while_loop` has changed: `remove_noop_ops` drops the clone, and the
loop is then made to work in place. It happens with `index_copy` too, and to a view of the result.

Target: torch 2.13.0
Kind: wrong result
Workaround: clone the result outside the compiled function
Reported: https://github.com/pytorch/pytorch/issues/195451
Shows: seen [2.0, 0.0]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compile(fullgraph=True)
def step(state, x):
    new = state.slice_scatter(x, 0, 0, 1)
    state.copy_(new)
    return new


state = torch.zeros(2)
first = step(state, torch.tensor([1.0]))
step(state, torch.tensor([2.0]))
print("expected [1.0, 0.0] seen", first.tolist())
sys.exit(first.tolist() != [1.0, 0.0])
