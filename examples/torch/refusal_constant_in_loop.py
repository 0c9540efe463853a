"""A constant matrix that is made in the body of a `while_loop` is missing when Inductor's code runs.

Target: torch 2.13.0
Kind: error
Workaround: make the constant outside the loop
Reported: https://github.com/pytorch/pytorch/issues/185482
Shows: non-tensor input
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(n, x):
    def body(i, a):
        return i + 1, a + torch.tensor([[1.0, 2.0], [3.0, 4.0]])

    return torch.while_loop(lambda i, a: i < n, body, (torch.tensor(0), x))[1]


seen = torch.compile(main, fullgraph=True)(torch.tensor(2), torch.zeros(2, 2)).tolist()
print("expected [[2.0, 4.0], [6.0, 8.0]] seen", seen)
sys.exit(seen != [[2.0, 4.0], [6.0, 8.0]])
