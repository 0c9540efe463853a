"""A `while_loop` may change a captured tensor during inference, but is refused if it stands in another loop.

Target: torch 2.13.0
Kind: error
Workaround: carry the tensor through both loops
Reported: no
Shows: body_fn might be modifying the input
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(n, total):
    def inner(j):
        total.add_(1)
        return (j + 1,)

    def outer(i):
        (j,) = torch.while_loop(lambda j: j < 2, inner, (torch.tensor(0),))
        return (i + j,)

    return torch.while_loop(lambda i: i < n, outer, (torch.tensor(0),))


total = torch.zeros(1)
with torch.no_grad():
    torch.compile(main, fullgraph=True, backend="aot_eager")(torch.tensor(4), total)
print("expected [4.0] seen", total.tolist())
sys.exit(total.tolist() != [4.0])
