"""MindSpore aborts on a recursion that takes a tuple of tuples which are all alike.

An actor gets a null tensor. As in refusal_nested_tuple.py, the program runs once the outer tuple also holds a tensor.

Target: mindspore 2.10.0
Kind: crash
Workaround: pass a flat tuple
Reported: not searched
Shows: SIGABRT
Same cause as: refusal_nested_tuple.py
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def total(n, pairs):
    if n < 1:
        return n
    return total(n - 1, ((n, n), (n, n))) + pairs[0][0]


def main(n):
    return total(n, ((n, n), (n, n)))


if __name__ == "__main__":
    seen = main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32)).asnumpy().item()
    print("expected 4, seen", seen)
    if seen != 4:
        sys.exit(1)
