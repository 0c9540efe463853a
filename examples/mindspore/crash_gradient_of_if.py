"""MindSpore's compiler dies on the gradient of a `for` loop with an `if` of which one branch is the same in each round.

The unrolled rounds share that branch. Before it takes the gradient, MindSpore copies the branch for each round, and
a copy still uses a parameter of the original, as in refusal_gradient_of_choice.py. If a branch uses a value that was
read from a weight, the copy may return the wrong parameter, and the program is refused with `For primitive[AddN], the
input type must be same`.

Target: mindspore 2.10.0
Kind: crash
Workaround: use `ops.select` in the place of the `if`
Reported: not searched
Shows: SIGSEGV
Same cause as: refusal_gradient_of_choice.py
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def power(x, y, n):
    result = x * y
    for _ in range(2):
        if n < 4:
            result = result * y
        else:
            result = x
    return result


@ms.jit(backend="ms_backend")
def gradient(x, y, n):
    return ms.grad(power)(x, y, n)


if __name__ == "__main__":
    seen = float(gradient(ms.Tensor(2.0), ms.Tensor(3.0), ms.Tensor(0, ms.int32)))
    print("expected 27.0, seen", seen)
    if seen != 27:
        sys.exit(1)
