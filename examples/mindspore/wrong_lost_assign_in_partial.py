"""A call that assigns a weight is dropped if its result is bound in a partial whose function returns a constant.

Type inference puts the constant in the place of the partial's call. The bound arguments go with that call, and nothing
else uses the call that assigns. A direct call is kept if a plain argument has a side effect. Unlike in
wrong_lost_assign_in_tuple.py, `compile_config.ENABLE_DDE = "0"` does not help.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: give the argument in the call, not in `partial`
Reported: not searched
Shows: seen [9, 1]
"""

import sys
from functools import partial

import numpy as np

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python on NumPy.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = np.array(1) if PLAIN else ms.Parameter(ms.Tensor(1, ms.int32), name="weight")
assign = np.copyto if PLAIN else ms.ops.assign


def remember(x):
    assign(weight, x)
    return x


def fixed_offset(x):
    return 7


def main(x):
    remembered = remember(x)
    offset = partial(fixed_offset, remembered)
    return x + offset()


if __name__ == "__main__":
    result = main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32))
    seen = [int(result), int(weight)]
    print("expected [9, 2], seen", seen)
    if seen != [9, 2]:
        sys.exit(1)
