"""A change in place that a branch makes to its operand is lost if the `cond` stands in another `cond`.

Target: torch 2.13.0
Kind: wrong result
Workaround: give the new value as a result of both
Reported: no
Shows: expected [5.0] seen [4.0]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def inner(c, total):
    return torch.cond(c, lambda total: total.add_(1) * 2, lambda total: total * 3, (total,))


def main(c, total):
    return torch.cond(c, inner, lambda c, total: total * 4, (c, total))


total = torch.tensor([4.0])
with torch.no_grad():
    torch.compile(main, fullgraph=True, backend="aot_eager")(torch.tensor(True), total)
print("expected [5.0] seen", total.tolist())
sys.exit(total.tolist() != [5.0])
