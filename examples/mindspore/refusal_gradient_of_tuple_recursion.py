"""The gradient of a recursion that calls itself twice and returns three tensors is refused.

The backward function takes the gradients of the results as one tuple. The step `jit_opt_a` gives that parameter the
type of a tuple of variable length. A later step flattens the tuple in a call but not in the function, so the backend
finds too many arguments. With two tensors in the place of three, the error comes at run time: `Invalid input num`.

Target: mindspore 2.10.0
Kind: error
Workaround: return the second call from the branch (a deeper recursion may then hang)
Reported: not searched
Shows: Invalid arg size
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def mix(n, a, b, c):
    if n > 0:
        a, b, c = mix(n - 1, b, c, a + b)
        a, b, c = mix(n - 2, a, b, c)
    return a, b, c


def loss(x, n):
    a, b, c = mix(n, x, x, x)
    return a + b + c


@ms.jit(backend="ms_backend")
def gradient(x, n):
    return ms.grad(loss)(x, n)


if __name__ == "__main__":
    seen = float(gradient(ms.Tensor(2.0), ms.Tensor(1, ms.int32)))
    print("expected 4.0, seen", seen)
    if seen != 4:
        sys.exit(1)
