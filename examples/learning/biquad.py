"""Learns a biquad's five coefficients from a signal and its filtered copy, with JAX."""

import jax
import jax.numpy as jnp
import scanjit
from jax import Array

BIQUAD = scanjit.compile("""
    float b[3], a[2];
    struct State { float y, z1, z2; };
    State step(State s, float x) {
      const float y = b[0] * x + s.z1;
      return {y, b[1] * x - a[0] * y + s.z2, b[2] * x - a[1] * y};
    }
    float emit(State s) { return s.y; }""")

Coefficients = dict[str, Array]


def learn(signal: Array, filtered: Array, steps: int = 600) -> Coefficients:
    def error(coefficients: Coefficients) -> Array:
        return jnp.mean((BIQUAD.scan(signal, parameters=coefficients) - filtered) ** 2)

    def descend(_: int, coefficients: Coefficients) -> Coefficients:
        slopes = jax.grad(error)(coefficients)
        return {name: each - 0.2 * slopes[name] for name, each in coefficients.items()}

    start = {"b": jnp.zeros(3, jnp.float32), "a": jnp.zeros(2, jnp.float32)}
    return dict(jax.lax.fori_loop(0, steps, descend, start))


if __name__ == "__main__":
    hidden = {"b": jnp.array([0.3, 0.5, 0.3]), "a": jnp.array([-0.6, 0.4])}
    noise = jax.random.normal(jax.random.key(0), (4096,))
    print(learn(noise, BIQUAD.scan(noise, parameters=hidden)))
