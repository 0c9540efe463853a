"""A partial of a partial that is passed to a recursive function is refused.

If an `if` chooses one, the error is `Empty abstract for parameter`, even with no recursion. That may be one cause.

Target: mindspore 2.10.0
Kind: error
Workaround: bind all the arguments in one `partial`
Reported: not searched
Shows: Invalid funcgraph node
"""

import sys

import numpy as np

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python on NumPy's int32.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


from functools import partial


def tensor(value):
    return np.array(value, np.int32) if PLAIN else ms.Tensor(value, ms.int32)


WEIGHTS = []


def f(n, k):
    if n < n:
        return f(n, k)
    return k(n)


def g(n, x, y):
    return y


def main(n):
    return f(n, partial(partial(g, n), n))


def arrays(value):
    if isinstance(value, (tuple, list)):
        return [array for item in value for array in arrays(item)]
    return [value.asnumpy() if hasattr(value, "asnumpy") else value]


def build():
    np.seterr(over="ignore")
    function = main if PLAIN else ms.jit(main, backend="ms_backend")
    return lambda *arguments: arrays([function(*map(tensor, arguments)), WEIGHTS])


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([0], [0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
