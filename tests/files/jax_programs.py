"""Compiles JAX programs, so that XLA dumps its plans for them: XLA_FLAGS=--xla_dump_to=DIR python jax_programs.py"""

import jax
import jax.numpy as jnp
from jax import lax


def gradient(x):
    def loss(weights):
        return jax.nn.log_softmax(jnp.tanh(jax.nn.relu(x @ weights) @ weights)).mean()

    return jax.value_and_grad(loss)(x.T)


def cond(x):
    return lax.cond(x[0, 0] > 0, lambda a: jnp.tanh(a @ a) @ a, lambda a: (a + 1) @ a.T, x @ x) @ x


def switch(x):
    arms = [lambda a: (a, a.sum()), lambda a: (a @ a, 1.0), lambda a: (jnp.sort(a), a.max())]
    return lax.switch(x[0, 0].astype(int), arms, x * 2)


def loop(x):
    def body(state):
        count, one, other = state
        return count + 1, other, jnp.tanh(one @ x) @ other

    return lax.while_loop(lambda state: state[1].sum() < state[0], body, (0.0, x @ x, x))


def scan(x):
    return lax.scan(lambda state, row: (jnp.tanh(state @ x) + row, state * 2), x[0], x)


def gradient_of_scan(x):
    return jax.grad(lambda y: scan(y)[1].sum())(x)


def nested(x):
    def outer(i, a):
        return lax.cond(i % 2 == 0, lambda: lax.fori_loop(0, i, lambda j, b: b.at[j].add(b[i] @ x), a), lambda: a @ a)

    return lax.fori_loop(0, 5, outer, x)


def library_calls(x):
    top, places = lax.top_k(x, 3)
    return jnp.linalg.solve(x, jnp.cumsum(x, 0)), x.at[places[0]].set(0), jnp.argsort(top), jnp.fft.fft(x).real


def update_inside_a_fusion(x):
    return jnp.tanh((x @ x).at[0].set(1.0)) @ x @ x


def wide_state(x):
    return lax.fori_loop(0, 5, lambda _, state: (*state[1:], state[0] @ x), tuple(x * k for k in range(2, 9)))


def donated(x):
    return jnp.tanh(x @ x) + x


PROGRAMS = [gradient, cond, switch, loop, scan, gradient_of_scan, nested, library_calls, donated]
PROGRAMS += [update_inside_a_fusion, wide_state]

if __name__ == "__main__":
    for program in PROGRAMS:
        compiled = jax.jit(program, donate_argnums=(0,) if program is donated else ())
        compiled.lower(jax.ShapeDtypeStruct((16, 16), jnp.float32)).compile()
