"""The gradient of a loop that calls a function chosen by an index is refused.

The unrolled rounds share one of the functions. Before it takes the gradient, MindSpore copies that function for each
round, and a copy still uses a parameter of the original.

Target: mindspore 2.10.0
Kind: error
Workaround: none known
Reported: not searched
Shows: The node adjoint is null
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


WEIGHTS = []


def main(v0, v1, v2, v3):
    v5 = v0
    for v4 in range(0, 3):
        v6 = v3[v4]

        def arm_v7():
            return v5

        def arm_v8():
            v9 = v1.reshape((3, 1))
            return v9

        v10 = (
            arm_v7,
            arm_v8,
        )[v2]()
        v5 = v10
    return (v5,)


def with_loss(x0, x1, x2, x3):
    results = main(x0, x1, x2, x3)
    return (results[0].sum(),) + results


def train(x0, x1, x2, x3):
    return ms.value_and_grad(with_loss, (0, 1, 3), None, has_aux=True)(x0, x1, x2, x3)


def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, (tuple, list)) else [value]


def build():
    if PLAIN:
        print("NumPy has no gradients")
        sys.exit(2)
    function = ms.jit(train, backend="ms_backend")

    def run(*arguments):
        (_, *results), gradients = function(*arguments)
        return [*results, *WEIGHTS, *leaves(gradients)]

    return run


def to_buffer(array):
    return tensor(array, array.dtype)


def to_array(buffer):
    return buffer.asnumpy() if hasattr(buffer, "asnumpy") else np.asarray(buffer)


STEPS = [
    ([[[4], [-4], [5]], [[1, 2, 3]], 0, [5, 4, 6]], [[[4], [-4], [5]], [[1], [1], [1]], [[0, 0, 0]], [0, 0, 0]]),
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
            for value, dtype in zip(arguments, ["float32", "float32", "int32", "float32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
