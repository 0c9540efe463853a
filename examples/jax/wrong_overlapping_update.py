"""In a `scan`, an update from a shifted slice of the same array reads what it has just written.

Target: jax 0.10.2
Kind: wrong result
Workaround: pass `algsimp`
Reported: https://github.com/openxla/xla/issues/49176 (with a reshape in place of the scan)
Shows: seen [[[1, 1, 1], [4, 4, 4]]]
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


def main(a):
    def step(carried, _):
        return carried, lax.dynamic_update_slice_in_dim(a, a[:, 0:2], 1, axis=1)

    return lax.scan(step, (), length=1)[1]


a = jnp.array([[1, 2, 3], [4, 5, 6]])
seen = jax.jit(main)(a).tolist()
with jax.disable_jit():
    expected = main(a).tolist()
print("expected", expected, "seen", seen)
sys.exit(seen != expected)
