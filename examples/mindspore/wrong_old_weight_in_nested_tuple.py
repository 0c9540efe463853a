"""A weight's old value becomes its new one if it is returned in a nested tuple.

The value is read before the assignment. MindSpore copies such a value if it is an element of the graph's result, but
not if it lies one tuple deeper, so the result shares the weight's memory. `value_and_grad` with `has_aux=True` nests
its auxiliary results in just this way, and also reduces `w + 0` and `w * 1` to the bare read in some programs.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: `MS_DEV_SIDE_EFFECT_LOAD_ELIM=0`
Reported: not searched
Shows: seen 7
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = ms.Parameter(ms.Tensor(2, ms.int32), name="weight")


@ms.jit(backend="ms_backend")
def replace(new):
    old = weight.value()
    ms.ops.assign(weight, new)
    return (old, new), new


if __name__ == "__main__":
    (old, _), _ = replace(ms.Tensor(7, ms.int32))
    seen = old.asnumpy().item()
    print("expected 2, seen", seen)
    sys.exit(seen != 2)
