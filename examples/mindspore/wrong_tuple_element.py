"""An element of a returned tuple becomes 0.

The front end's last graph already returns a constant there. The recursive call reads only element 0, which points to
the pass that removes unused tuple elements.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: `compile_config.ENABLE_DDE = "0"`
Reported: not searched
Shows: seen [1, 0]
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


c0 = tensor(0)
WEIGHTS = []


def f(n, t):
    if n < n:
        v2 = f(n, t)
    else:
        v1 = c0
        v2 = (v1, v1)
    v3 = v2[0] + n
    return (v3, v3)


def main(n):
    return f(n, (n, n))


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
    ([1], [1, 1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
