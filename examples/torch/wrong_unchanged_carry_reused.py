"""A tensor that a `scan` only compares with gets the gradient of another input, in place of zero.

The backward loop adds zeros to that gradient in each round. Inductor removes the addition (`remove_no_ops`), so the
loop gives back the buffer that it started with. That buffer counts as free after the loop, and is used again.
If the tensor has a true gradient from elsewhere, the gradient that shares its buffer can be wrong too.
A `while_loop` whose body gives `a + torch.zeros_like(a)` goes wrong likewise, with no gradients.

Target: torch 2.13.0
Kind: wrong result
Workaround: `torch._inductor.config.joint_graph_constant_folding = False`
Reported: https://github.com/pytorch/pytorch/issues/197893 (for a whole graph's result, with no loop)
Shows: expected [0.0, 0.0] seen [14.0, 28.0]
"""

import sys

try:
    import torch
    from torch._higher_order_ops import scan
except ImportError as error:
    print(error)
    sys.exit(2)


def main(first, rows, limit):
    def step(total, row):
        new = total + torch.where(row > limit, row, 0)
        return new, new * 2

    last, doubled = scan(step, first * first, rows)
    return last.sum() + doubled.sum()


first = torch.tensor([1.0, 2.0], requires_grad=True)
limit = torch.tensor([0.0, 2.0], requires_grad=True)
torch.compile(main, fullgraph=True)(first, torch.ones(3, 2, requires_grad=True), limit).backward()
print("expected [0.0, 0.0] seen", limit.grad.tolist())
sys.exit(limit.grad.tolist() != [0.0, 0.0])
