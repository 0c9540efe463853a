"""A recursion that returns one of two functions is refused.

Type inference puts a placeholder in the place of the function that a branch returns. It can resolve that placeholder
to one function, but not to a choice between several. The recursion is refused even if it can only return `up`, since
the choice includes the placeholder itself. Unlike in refusal_no_branch.py, the recursion need not call the function.

Target: mindspore 2.10.0
Kind: error
Workaround: return a number from the recursion, and choose the function after it
Reported: not searched
Shows: AsyncAbstract cannot resolved to AbstractFuncAtom
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def up(x):
    return x + 1


def down(x):
    return x - 1


def by_parity(n):
    if n > 1:
        return by_parity(n - 2)
    if n > 0:
        return up
    return down


def main(n):
    return by_parity(n)(n)


if __name__ == "__main__":
    seen = int(main(3) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(3, ms.int32)))
    print("expected 4, seen", seen)
    if seen != 4:
        sys.exit(1)
