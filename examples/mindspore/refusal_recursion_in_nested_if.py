"""A recursion is refused if it calls itself in a nested `if`, and a value from before the outer `if` is used after it.

The parser makes a graph of each branch and of the code after each `if`. The code after the inner `if` needs the graph
that computes `doubled` as its parent, but the branch that calls it is given `main` as its parent. So type inference
finds no context for that code, goes on with an empty one, and fails at the first parameter of `main` that it meets.
With `compile_config.STRICT_CHECK_PARENT_CONTEXT = "1"` the error is `Failed to find context`. The program runs if
the function's result uses the last sum. If `inner` is printed or assigned to a weight, the process dies of SIGSEGV.

Target: mindspore 2.10.0
Kind: error
Workaround: compute the value after the `if`, or at the start of the function
Reported: not searched
Shows: Illegal AnfNode for evaluating
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)


def main(n):
    if n < 1:
        return n
    doubled = n + n
    if n > 1:
        if n > 2:
            inner = main(n - 1)
        else:
            inner = n
        _unused = inner + 1
    return doubled


if __name__ == "__main__":
    seen = int(main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32)))
    print("expected 4, seen", seen)
    if seen != 4:
        sys.exit(1)
