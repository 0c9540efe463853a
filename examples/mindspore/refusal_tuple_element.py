"""MindSpore gives an element of a tuple another type, where two calls of one function read different elements.

Target: mindspore 2.10.0
Kind: error
Workaround: `compile_config.ENABLE_DDE = "0"`
Reported: not searched
Shows: other's type 'Int64'
Same cause as: wrong_tuple_element.py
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


def tensor(value):
    return np.array(value, np.int32) if PLAIN else ms.Tensor(value, ms.int32)


WEIGHTS = []


def f(n, t):
    if n < n:
        return h(n, t)
    return h(n, t)


def g(n, t):
    if n < n:
        return f4(n)
    return f4(n)


def h(n, t):
    return (n, n)


def f4(n):
    return f(n, (n,))[0]


def main(n):
    v1 = f(n, (n,))
    return g(n, v1) + v1[1]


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
