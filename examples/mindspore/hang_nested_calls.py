"""A recursion such as Fibonacci hangs, since a stack actor waits for an entry of an outer call.

A stack actor runs only when each of its stacks has one entry for each call in progress. It learns of a call when the
call starts, but may get that call's entry only after an inner call has returned. The inner call then waits for the
outer one, which waits for it. The script never ends.

Target: mindspore 2.10.0
Kind: hang
Workaround: none known
Reported: not searched
Shows: hangs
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


def f(n):
    if n < 0:
        return n
    return f(f(n - 1))


def main(n):
    return f(n)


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
    ([1], [-1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
