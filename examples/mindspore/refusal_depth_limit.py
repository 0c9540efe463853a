"""A recursive call that passes a function by its name, not the parameter that it was given, is refused.

This happens even if the two are the same function.

Target: mindspore 2.10.0
Kind: error
Workaround: none known
Reported: not searched
Shows: Exceed function call depth limit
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


def switch(condition, first, second):
    return first if condition else second


WEIGHTS = []


def f(n, k):
    return switch(n < n, partial(f, n, g), partial(k, n))()


def g(n):
    return n


def main(n):
    return f(n, g)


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
