"""A loop from 0 to 1 in steps of 2 never runs.

Target: jax 0.10.2
Kind: wrong result
Workaround: pass `simplify-while-loops`
Reported: https://github.com/tensorflow/tensorflow/issues/123067
Shows: expected 5 seen 0
Same cause as: ../tensorflow/wrong_loop_with_step_loses_round.py
"""

import sys

try:
    import jax
    import jax.numpy as jnp
    from jax import lax
except ImportError as error:
    print(error)
    sys.exit(2)

jax.config.update("jax_platforms", "cpu")


def sum_of_every_second(x):
    def step(carried):
        i, total = carried
        return i + 2, total + x[i]

    return lax.while_loop(lambda carried: carried[0] < len(x), step, (0, 0))[1]


x = jnp.array([5])
seen = int(jax.jit(sum_of_every_second)(x))
with jax.disable_jit():
    expected = int(sum_of_every_second(x))
print("expected", expected, "seen", seen)
sys.exit(seen != expected)
