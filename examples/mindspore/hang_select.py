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


def weight(value, name):
    return np.array(value, np.int32) if PLAIN else ms.Parameter(tensor(value), name=name)


store = np.copyto if PLAIN else ms.ops.assign


def load(w):
    return w + 0  # A copy, which a later assign must not change.


def assign(w, x):
    store(w, x)
    return x


def switch(condition, first, second):
    return first if condition else second


w0 = weight(0, "w0")
WEIGHTS = [w0]
STEPS = [([1], ([-2], [0]))]


def f(n):
    if n < 0:
        return n
    v1 = load(w0)
    v2 = n - 1
    v3 = switch(v1 < n, f(v2), v1)
    v4 = f(v2)
    return v4 + v3


def main(n):
    return f(n)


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
