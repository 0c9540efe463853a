"""MindSpore's compiler dies on an unused call of a chosen partial that reads a weight and then branches.

It dies in the step `auto_monad`. If the call's result is used, the error is that of refusal_arity_choice.py.

Target: mindspore 2.10.0
Kind: crash
Workaround: give the arguments in the call, without `partial`
Reported: not searched
Shows: SIGSEGV
Same cause as: refusal_arity_choice.py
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

weight = 42 if PLAIN else ms.Parameter(ms.Tensor(42, ms.int32), name="weight")


def keep(n):
    return n


def shift(n):
    shifted = weight + n
    return n if n == 1 else shifted


def main(n):
    (partial(keep, n), partial(shift, n))[n]()
    return n


if __name__ == "__main__":
    seen = main(1) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(1, ms.int32)).asnumpy().item()
    print("expected 1, seen", seen)
    if seen != 1:
        sys.exit(1)
