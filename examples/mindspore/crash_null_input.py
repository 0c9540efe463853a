"""An actor gets a null tensor, in a recursion that reads a weight and has two selects.

As in hang_unused_result.py, an actor's inputs are not saved on a stack. Here a second call sends one of them again
while another is still missing, so the count is reached, and the actor runs with a null in the missing input's place.
Other programs abort in this way without a weight. If the actor is a Switch, the run is refused instead, with
`The pointer[input_partials_[index + kSwitchCondPos]] is null`.

Target: mindspore 2.10.0
Kind: crash
Workaround: write the helper function inline
Reported: not searched
Shows: SIGABRT
Same cause as: hang_unused_result.py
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


def load(w):
    return w + 0  # A copy, which a later assign must not change.


def switch(condition, first, second):
    return first if condition else second


w0 = weight(0, "w0")
WEIGHTS = [w0]


def f(n, x):
    v1 = load(w0)
    v2 = (v1 if n < x else f(x, n)) + switch(switch(x < n, n, n) < n, n, n)
    return v2


def main(n, x):
    return f(n, x)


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
    ([1, 0], [1, 0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
