"""A recursion that is given a tuple and a partial is refused if it calls partials that an index chooses.

As in refusal_partial_of_itself.py, the function of a partial is inferred for two lists of arguments. The specializer
does not use the partial's own arguments to pick one, and puts a `PolyNode` in the function's place. Here that happens
to `stop` when the graph is inferred a second time: it is given two partials of `shift` that do not compare equal.

Target: mindspore 2.10.0
Kind: error
Workaround: pass the elements of the tuple as separate arguments
Reported: not searched
Shows: PartialAbstractClosure cannot join with AbstractProblem
Same cause as: refusal_partial_of_itself.py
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


def shift(offset, x):
    return offset * 2 + x


def go_on(n, pair):
    return walk(n - 1, (pair[1], n), partial(shift, n))


def stop(pair, finish):
    return finish(pair[0])


def walk(n, pair, finish):
    if n < 1:
        return finish(pair[1])
    return (partial(go_on, n, pair), partial(stop, pair, finish))[n % 2]()


def main(n):
    return walk(n, (n, n + 1), partial(shift, n))


if __name__ == "__main__":
    seen = int(main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32)))
    print("expected 7, seen", seen)
    if seen != 7:
        sys.exit(1)
