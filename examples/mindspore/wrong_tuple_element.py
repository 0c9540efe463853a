"""A recursive program for MindSpore's graph mode. Exits with 0 if every result is as expected.

With --plain, the same functions run as plain Python on NumPy's int32, without MindSpore.
"""

import faulthandler
import sys
from functools import partial

import numpy as np

PLAIN = "--plain" in sys.argv
if not PLAIN:
    import mindspore as ms


def tensor(value):
    return np.int32(value) if PLAIN else ms.Tensor(value, ms.int32)


c0 = tensor(0)
WEIGHTS = []
STEPS = [([1], ([1, 1], []))]


def f(n, t):
    v1 = (f(n, t) if n < n else (c0, c0))[0] + n
    return (v1, v1)


def main(n):
    return f(n, (n, n))


def compiled():
    return main if PLAIN else ms.jit(main, backend="ms_backend")


def ints(value):
    if isinstance(value, (tuple, list)):
        return [number for item in value for number in ints(item)]
    return [int(value.asnumpy() if hasattr(value, "asnumpy") else value)]


def step(function, inputs):
    return ints(function(*map(tensor, inputs))), ints(WEIGHTS)


if __name__ == "__main__":
    np.seterr(over="ignore")
    faulthandler.dump_traceback_later(20, exit=True)  # A hang prints "Timeout". No signal handler would run.
    function = compiled()
    for inputs, expected in STEPS:
        print("inputs", inputs, "expected (values, weights)", expected, flush=True)
        seen = step(function, inputs)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
