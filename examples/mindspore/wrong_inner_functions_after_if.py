"""A function that defines two inner functions after an `if` gives `((5, 7), 5)` for `(5, 7)`.

The choice by an index plays no part. One inner function is not enough here, but is in a program that also assigns
weights. The parser moves the code after the `if` out of the branches, and here makes a tuple of the wrong node. Where
that tuple does not fit, the program is refused instead, with `Cannot join the return values` or with an error of the
operator that gets it.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: `compile_config.IF_PARALLEL_CALL = "0"`
Reported: not searched
Shows: seen [[5, 7], 5]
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


c2 = tensor(2)
WEIGHTS = []


def main(v0, v1, v2):
    v3 = v0 == c2
    if v3:
        v4, v5 = v1, v2
    else:
        v4, v5 = v1, v0

    def arm_v6():
        return v5

    def arm_v7():
        return v2

    v8 = (
        arm_v6,
        arm_v7,
    )[v0]()
    return (
        v4,
        v8,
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
    ([1, 5, 7], [5, 7]),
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
            to_buffer(np.array(value, dtype))
            for value, dtype in zip(arguments, ["int32", "int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
