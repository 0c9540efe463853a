"""A clone of an input, taken between two changes in place, holds what the second change wrote.

`remove_noop_ops` drops the clone. `can_inplace` then lets the first change work in the input, because the graph ends
with a `copy_` into that input. It does not ask whether the changed tensor is also a result of the graph.
The first change may also be made by a branch of a `cond`.

Target: torch 2.13.0
Kind: wrong result
Workaround: take the clone and make the second change outside the compiled function
Reported: https://github.com/pytorch/pytorch/issues/198094
Shows: expected [5.0, 1.0] seen [0.0, 0.0]
Same cause as: wrong_result_shares_input.py
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


@torch.compile(fullgraph=True)
def flush(buffer, index, value):
    buffer[index] = value
    contents = buffer.clone()
    buffer.zero_()
    return contents


seen = flush(torch.ones(2), torch.tensor([0]), torch.tensor([5.0])).tolist()
print("expected [5.0, 1.0] seen", seen)
sys.exit(seen != [5.0, 1.0])
