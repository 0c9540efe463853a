"""A call of a chosen function is refused if one of its arguments is a function.

The choice may be by an `if`, as here, or by an index. Type inference writes the argument into each candidate, whose
parameter is then unused. The step `jit_opt_a` puts a `DeadNode` in the argument's place. A direct call loses such an
argument, but the call of a chosen function keeps it, and the backend cannot handle it.

Target: mindspore 2.10.0
Kind: error
Workaround: call each function inside its branch, or pass `partial(increment)`
Reported: not searched
Shows: Invalid abstract;AbstractProblem(Value: DeadNode
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def increment(n):
    return n + 1


def double(function, n):
    return function(n) * 2


def triple(function, n):
    return function(n) * 3


def main(n):
    chosen = double if n > 0 else triple
    return chosen(increment, n)


if __name__ == "__main__":
    seen = int(main(1) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(1, ms.int32)))
    print("expected 4, seen", seen)
    if seen != 4:
        sys.exit(1)
