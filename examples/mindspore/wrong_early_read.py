"""A read of a weight overtakes the `if` that assigns it, if other `if`s come before and after.

The front end's last graph orders the read after the `if`, unlike in wrong_stale_weight.py. The backend cuts that graph
into kernel graphs, and here puts the `Load` in one and the product that uses it in another. Only the first waits for
the `if`. A `Load` has no kernel, so the product takes the weight itself, and starts as soon as `main` is entered.
Unlike in wrong_early_assign.py, no `if` chooses a function. Small changes, such as another order of the results, move
the cut and hide it.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: `compile_config.IF_PARALLEL_CALL = "0"`
Reported: not searched
Shows: seen [2, 5, 8, 5]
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

weight = np.array(4) if PLAIN else ms.Parameter(ms.Tensor(4, ms.int32), name="weight")
assign = np.copyto if PLAIN else ms.ops.assign


def main(n, x):
    before = x if n < 2 else n
    if n < 3:
        assign(weight, x)
        chosen = x
    else:
        chosen = n
    doubled = weight * 2
    after = x if n < 7 else n
    return before, chosen, doubled, after


if __name__ == "__main__":
    results = (
        main(2, 5) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32), ms.Tensor(5, ms.int32))
    )
    seen = [int(result) for result in results]
    print("expected [2, 5, 10, 5], seen", seen)
    if seen != [2, 5, 10, 5]:
        sys.exit(1)
