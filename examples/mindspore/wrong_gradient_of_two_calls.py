"""A gradient is 0 if a function that has a `while` loop and two results is called twice.

Both calls share one backward function, which is given a constant for the second result: 1 where the loss uses that
result, and 0 where it does not. The step `jit_opt_after_cconv` writes the constant of one call into the shared
function, so the other call's argument is ignored. Small changes, such as not asking for the weight's gradient, hide it.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: give each call its own copy of the function
Reported: not searched
Shows: seen 0.0
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = ms.Parameter(ms.Tensor([1.0, 1.0]), "weight")


def layer(x, scale, n):
    y = x * weight
    while n > 0:
        scale = scale * 2
        n = n - 1
    return y, scale


def loss(x, scale, n):
    hidden, _ = layer(x, scale, n)
    output, penalty = layer(hidden, scale, n)
    return output.sum() + penalty


@ms.jit(backend="ms_backend")
def gradient(x, scale, n):
    return ms.grad(loss, (0, 1), [weight])(x, scale, n)


if __name__ == "__main__":
    (_, of_scale), _ = gradient(ms.Tensor([1.0, 2.0]), ms.Tensor(3.0), ms.Tensor(2, ms.int32))
    seen = of_scale.asnumpy().tolist()
    print("expected 4.0, seen", seen)
    if seen != 4:
        sys.exit(1)
