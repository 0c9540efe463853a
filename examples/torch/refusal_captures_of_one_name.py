"""Dynamo writes invalid Python for a branch that uses parts of two splits, made at different depths around it.

Both parts are named `getitem`, each in its own graph, and the branch's parameters are named after them.

Target: torch 2.13.0
Kind: error
Workaround: clone one of the parts before the inner `cond`
Reported: no
Shows: duplicate argument
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def main(c, x):
    doubled = (x * 2).split(1)

    def outer():
        tripled = (x * 3).split(1)
        return torch.cond(c, lambda: doubled[0] + tripled[0], lambda: torch.zeros(1))

    return torch.cond(c, outer, lambda: torch.ones(1))


seen = torch.compile(main, fullgraph=True, backend="eager")(torch.tensor(True), torch.tensor([4.0, 5.0])).tolist()
print("expected [20.0] seen", seen)
sys.exit(seen != [20.0])
