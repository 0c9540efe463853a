"""The gradient of a `while` loop hangs if its body has an inner loop that defines two functions.

MindSpore makes the result of the body depend on `total`, which is computed before the next round starts. Under a
gradient the rounds are nested calls, and that dependence is not saved on a stack. So the body's exit actor gets the
control messages of two rounds, logs an error and never runs. The script never ends.

Target: mindspore 2.10.0
Kind: hang
Workaround: define the functions outside the loops
Reported: not searched
Shows: Invalid input control num
Same cause as: hang_unused_result.py
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def loop(n, x, y):
    total = x
    while n > 0:
        total = x + y
        for _ in range(1):

            def product():
                return x * y

            def difference():
                return x - y

            total = total + product() + difference()
        n = n - 1
    return total


@ms.jit(backend="ms_backend")
def gradient(n, x, y):
    return ms.grad(loop, 1)(n, x, y)


if __name__ == "__main__":
    seen = gradient(ms.Tensor(2, ms.int32), ms.Tensor(2.0), ms.Tensor(3.0)).asnumpy().item()
    print("expected 5, seen", seen)
    sys.exit(seen != 5)
