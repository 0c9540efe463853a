"""An assignment overtakes an earlier read of the weight, if it follows an `if` that chooses a function.

The front end's last graph orders the assignment after the `if`. The runtime loses that order when the result of the
`if` is a function: the kernel graph that assigns gets no stack actor, and starts as soon as `main` is entered. So it
does not help to read the weight before the `if`. If the result is a tensor or a tuple of tensors, the assignment waits.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: choose the argument in the `if`, not the function
Reported: not searched
Shows: seen 10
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

weight = np.array(4) if PLAIN else ms.Parameter(ms.Tensor(4, ms.int32), name="weight")
assign = np.copyto if PLAIN else ms.ops.assign


def shift(offset, x):
    return x + offset + 1


def main(n):
    if n < 1:
        chosen = partial(shift, n)
    else:
        chosen = partial(shift, weight * 2)
    assign(weight, n)
    return chosen(n)


if __name__ == "__main__":
    seen = int(main(3) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(3, ms.int32)))
    print("expected 12, seen", seen)
    if seen != 12:
        sys.exit(1)
