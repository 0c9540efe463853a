"""MindSpore aborts if an `if` chooses a partial that was made before it, of a function that reads a weight.

The step `cconv` makes the weight the function's first parameter, but does not add it to the partial's arguments, so
the call is one argument short and an actor gets a null tensor. A tensor that an inner function takes from the function
around it does the same as the weight. If the partial binds an input, not a constant, the program is refused instead,
in `IsInputInSameLevel`.

Target: mindspore 2.10.0
Kind: crash
Workaround: make each partial inside its branch
Reported: not searched
Shows: SIGABRT
"""

import sys
from functools import partial

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def tensor(value):
    return value if PLAIN else ms.Tensor(value, ms.int32)


weight = 4 if PLAIN else ms.Parameter(tensor(4), name="weight")
TWO, THREE = tensor(2), tensor(3)


def scale(factor, x):
    return factor * x * weight


def main(x):
    double = partial(scale, TWO)
    triple = partial(scale, THREE)
    chosen = double if x > 0 else triple
    return chosen(x)


if __name__ == "__main__":
    run = main if PLAIN else ms.jit(main, backend="ms_backend")
    seen = int(run(tensor(7)))
    print("expected 56, seen", seen)
    if seen != 56:
        sys.exit(1)
