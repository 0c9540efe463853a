"""Inductor drops the clone of a tensor that a `while_loop` then changes, so the loop reads the new contents.

Target: torch 2.13.0
Kind: wrong result
Workaround: carry the tensor through the loop
Reported: https://github.com/pytorch/pytorch/issues/198031 (with a custom op in place of the loop)
Shows: expected [2.0] seen [3.0]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(state):
    before = state.clone()

    def body(i, total):
        total = total + before
        state.add_(1)
        return i + 1, total

    return torch.while_loop(lambda i, total: i < 2, body, (torch.tensor(0), torch.zeros(1)))[1]


with torch.no_grad():
    seen = torch.compile(main, fullgraph=True)(torch.ones(1)).tolist()
print("expected [2.0] seen", seen)
sys.exit(seen != [2.0])
