"""Two clones that a branch of a `cond` gives become one buffer, so work on one result changes the other.

`remove_noop_ops` lists the storages of a graph's results once, before it removes anything, so it drops both clones.
The outer graph takes the results of a `cond` to be distinct, and computes in place in each.
With no `cond`, a compiled function that gives two such clones gives one tensor twice.

Target: torch 2.13.0
Kind: wrong result
Workaround: `torch._inductor.config.inplace_buffers = False`
Reported: no
Shows: expected [[4.0, 4.0], [6.0, 6.0]] seen [[12.0, 12.0], [12.0, 12.0]]
"""

import sys

try:
    import torch
except ImportError as error:
    print(error)
    sys.exit(2)


def twice(x):
    y = x + 1
    return y.clone(), y.clone()


def main(x):
    a, b = torch.cond(x.sum() > 0, twice, lambda x: (x - 1, x - 2), (x,))
    return a * 2, b * 3


seen = [each.tolist() for each in torch.compile(main, fullgraph=True)(torch.ones(2))]
print("expected [[4.0, 4.0], [6.0, 6.0]] seen", seen)
sys.exit(seen != [[4.0, 4.0], [6.0, 6.0]])
