"""MindSpore's compiler dies on a recursion through a partial that a helper function chooses, if an `if` follows.

To find the side effects of the chosen function, the step `auto_monad` follows the helper's parameters to their
arguments. That leads through the recursion to a parameter that it is still following, and it dies once it is done with
that parameter. It keeps such parameters in a set that it uses as a stack, so the second visit seems to add nothing and
still remove an entry. Memory is corrupted, and some forms of the program end with SIGABRT. A direct call in the place
of the choice gives the error of refusal_side_effect.py.

Target: mindspore 2.10.0
Kind: crash
Workaround: write the choice inline, or choose a function and give the arguments in the call
Reported: not searched
Shows: SIGSEGV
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


def choose(condition, first, second):
    return first if condition else second


def double(n):
    return n + n


def descend(n):
    return walk(n - 1, double)


def walk(n, finish):
    if n > 0:
        below = choose(n > 5, partial(double, n), partial(descend, n))()
        return below + 1 if n > 1 else below + 2
    return finish(n)


def main(n):
    return walk(n, double)


if __name__ == "__main__":
    seen = int(main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32)))
    print("expected 3, seen", seen)
    if seen != 3:
        sys.exit(1)
