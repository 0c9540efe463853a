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

import numpy as np

try:
    PLAIN = "--plain" in sys.argv  # Then the same function runs as plain Python on NumPy.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = np.array(2) if PLAIN else ms.Parameter(ms.Tensor(2, ms.int32), name="weight")
assign = np.copyto if PLAIN else ms.ops.assign


def replace(new):
    old = weight.copy() if PLAIN else weight.value()
    assign(weight, new)
    return (old, new), new


if __name__ == "__main__":
    (old, _), _ = replace(7) if PLAIN else ms.jit(replace, backend="ms_backend")(ms.Tensor(7, ms.int32))
    seen = int(old)
    print("expected 2, seen", seen)
    if seen != 2:
        sys.exit(1)
