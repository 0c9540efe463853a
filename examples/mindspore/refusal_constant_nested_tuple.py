"""An `if` is refused if it chooses between nested tuples, of which one is constant, and an inner element is unused.

MindSpore puts the integer 0 in the place of each unused element. In a constant it does so only in the outer tuple, so
the two branches no longer have the same type. Unlike in wrong_tuple_element.py, no element that is in use is lost. In
a larger program the error may come from a later operator, such as `switch_layer index must be a 0 dimension tensor`.

Target: mindspore 2.10.0
Kind: error
Workaround: `compile_config.ENABLE_DDE = "0"`
Reported: not searched
Shows: Cannot join the return values
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same function runs as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

one = 1 if PLAIN else ms.Tensor(1, ms.int32)


def main(n):
    if n > 0:
        state = ((n, n), n)
    else:
        state = ((one, one), one)
    return state[0][0]


if __name__ == "__main__":
    seen = int(main(5) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(5, ms.int32)))
    print("expected 5, seen", seen)
    if seen != 5:
        sys.exit(1)
