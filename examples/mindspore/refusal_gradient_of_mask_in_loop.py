"""The gradient of a `while` loop is refused on the CPU if the loop uses a bool tensor that was computed before it.

The backward function of the loop computes a gradient for the bool as well, and adds up its parts with `AddN`, for which
the graph backend has no CPU kernel on bools. A loop that carries its own condition may be refused in the same way.

Target: mindspore 2.10.0
Kind: error
Workaround: cast the mask to float before the loop, or compute it inside the loop
Reported: not searched
Shows: Select CPU operator[AddN] fail
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def loss(x, n):
    mask = x > 0
    while n > 0:
        x = x * 2 * mask
        n = n - 1
    return x.sum()


@ms.jit(backend="ms_backend")
def gradient(x, n):
    return ms.grad(loss)(x, n)


if __name__ == "__main__":
    seen = gradient(ms.Tensor([3.0, -1.0]), ms.Tensor(2, ms.int32)).asnumpy().tolist()
    print("expected [4.0, 0.0], seen", seen)
    if seen != [4, 0]:
        sys.exit(1)
