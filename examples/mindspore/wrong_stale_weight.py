"""After a branch assigns a weight, a read of the weight gives its old value.

The weight itself gets the new value. The pass `auto_monad_eliminator` merges a read before the `if` with one after it.
It keeps two reads apart if the choice of the branch lies between them in its topological order, but overlooks the call
of the branch. That order may put the choice before both reads: here, since the branch uses the first read, and also if
the result has the value of the `if` ahead of the first read. In an unrolled loop the earlier read may be replaced by
the later one, and the program is refused with `Graph cycle exists`. A function that an index chooses does the same as
the branch, and the workaround does not cure that form.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: `compile_config.IF_PARALLEL_CALL = "0"`
Reported: not searched
Shows: seen [3, 4, 9]
"""

import sys

import numpy as np

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python on NumPy.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def tensor(value, dtype=np.int32):
    return np.array(value, dtype) if PLAIN else ms.Tensor(np.array(value, dtype))


def load(w):
    return w + 0  # A copy, which a later assign must not change.


store = np.copyto if PLAIN else ms.ops.assign


def assign(w, x):
    store(w, x)
    return x


c3 = tensor(3)
w0 = tensor(4) if PLAIN else ms.Parameter(tensor(4), "w0")
WEIGHTS = [w0]


def main(v0, v1):
    v2 = load(w0)
    v3 = v0 < c3
    if v3:
        v4 = v1
    else:
        v5 = v2 + v1
        v6 = assign(w0, v5)
        v4 = v0
    v7 = load(w0)
    return (
        v4,
        v7,
    )


def build():
    np.seterr(over="ignore")
    function = main if PLAIN else ms.jit(main, backend="ms_backend")
    return lambda *arguments: [*function(*arguments), *WEIGHTS]


def to_buffer(array):
    return tensor(array, array.dtype)


def to_array(buffer):
    return buffer.asnumpy() if hasattr(buffer, "asnumpy") else np.asarray(buffer)


STEPS = [
    ([3, 5], [3, 9, 9]),
]


def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [
            to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
