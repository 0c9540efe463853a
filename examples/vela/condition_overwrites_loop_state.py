"""The deprecated Python core plans the condition of a `WHILE` over the loop's state.

It lets the condition use the bytes of the loop's outputs, although TFLite Micro keeps the state there. An ordinary run
of `vela` does not call that core. Exits with 0 if the compiled model agrees with the original.
It takes its helpers from the script beside it.

Target: ethos-u-vela 5.2.0
Kind: wrong result
Workaround: none known
Reported: not searched
"""

import sys

from subgraphs_overwrite_live_tensors import WHILE, add, agrees, graph, less, made, operator


def with_while():
    """b = x; while b + b < 100: b = b + b; return b"""
    loop = operator(WHILE, [0], 1, made("WhileOptions", condSubgraphIndex=1, bodySubgraphIndex=2))
    return [
        graph("x b", loop),
        graph("tested twice limit more", add(0, 0, 1), less(1, 2, 3)),
        graph("state doubled", add(0, 0, 1)),
    ]


sys.exit(not agrees(with_while, "--debug-force-legacy-core"))
