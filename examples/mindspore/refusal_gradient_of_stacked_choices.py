"""The gradient of a loop that stacks the results of inner functions, chosen by an index, is refused.

The rule for the gradient of a choice needs the tuple of functions to be built where it is indexed. That holds only
once MindSpore's own helper for indexing is inlined. Here the first round of inlining leaves the helper, and the
gradient is taken all the same. Small changes, such as dropping the last product, let the inlining finish.

Target: mindspore 2.10.0
Kind: error
Workaround: define the functions outside the loop, and pass them their arguments
Reported: not searched
Shows: input of switch_layer expect a tuple of graphs
"""

import sys

try:
    import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

scale = ms.Tensor([1.0, 2.0])


def model(x, n):
    scaled = scale * x
    rows = ()
    for _ in range(2):

        def same():
            return x

        def square():
            return x * x

        rows = rows + ((same, square)[n](),)
    return scaled, ms.ops.stack(rows) * scale


def loss(x, n):
    results = model(x, n)
    return results[0].sum() + results[1].sum()


@ms.jit(backend="ms_backend")
def gradient(x, n):
    return ms.grad(loss)(x, n)


if __name__ == "__main__":
    seen = gradient(ms.Tensor([3.0, 4.0]), ms.Tensor(0, ms.int32)).asnumpy().tolist()
    print("expected [3.0, 6.0], seen", seen)
    if seen != [3, 6]:
        sys.exit(1)
