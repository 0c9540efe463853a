"""A branch gets a contiguous copy of a transposed tensor with the strides of the transpose.

Target: torch 2.13.0
Kind: error
Workaround: none known
Reported: no
Shows: stride 1==2 at dim=0
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(n, x):
    def body(i, a):
        turned = (x + 1).t().contiguous()
        return i + 1, torch.cond(i < 1, lambda: turned * 2, lambda: turned * 3)

    return torch.while_loop(lambda i, a: i < n, body, (torch.tensor(0), x.clone()))[1]


seen = torch.compile(main, fullgraph=True)(torch.tensor(1), torch.tensor([[0.0, 1.0], [2.0, 3.0]])).tolist()
print("expected [[2.0, 6.0], [4.0, 8.0]] seen", seen)
sys.exit(seen != [[2.0, 6.0], [4.0, 8.0]])
