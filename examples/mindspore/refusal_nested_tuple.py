"""A nested tuple is refused as an argument of a recursion that assigns a weight.

The weight is not always needed: two functions that call each other and pass on `((n,),)` are refused too.

Target: mindspore 2.10.0
Kind: error
Workaround: none known
Reported: not searched
Shows: The pointer[seq_shape] is null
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


def weight(value, name):
    return tensor(value) if PLAIN else ms.Parameter(tensor(value), name=name)


store = np.copyto if PLAIN else ms.ops.assign


def assign(w, x):
    store(w, x)
    return x


w0 = weight(0, "w0")
WEIGHTS = [w0]


def f(n, t):
    assign(w0, n)
    return (g(n) if n < n else n) + t[0][0]


def g(n):
    return f(n, ((n,),))


def main(n):
    return g(n)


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
    ([0], [0, 0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
