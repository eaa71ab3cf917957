"""Nonlinear Greedy-GQ(0) on the two-state model in JAX: jit, lax.scan and vmap over runs.

It follows the default reading: inputs (1, s, a) with s, a in {1, 2}; an output bias; weights from
U(±0.1); one φᵀg per hidden unit; φ′ at the greedy action; a random start state; and the next action
chosen before the update.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

jax.config.update("jax_enable_x64", True)

STEPS, GAMMA = 100, 0.9
ALPHA_V, ALPHA_W, BETA_V, BETA_W = 1e-4, 1e-4, 1e-2, 1e-3


def epsilon_greedy(greedy: Array, u: Array, eps: Array) -> Array:
    return jnp.where(u < eps, jnp.where(u < eps / 2, 1.0, 2.0), greedy)


def step(carry: tuple, u: Array, eps: Array) -> tuple[tuple, Array]:
    (v, w, b, gv, gw, gb), s, a = carry
    s2 = jnp.where(a == 2, s, 3 - s)
    reward = 2 - jnp.abs(s - a)
    x = jnp.stack([1.0, s, a])
    inputs = jnp.stack([x, jnp.stack([1.0, s2, 1.0]), jnp.stack([1.0, s2, 2.0])])
    hidden = jnp.tanh(inputs @ v)
    z, z1, z2 = hidden
    q, q1, q2 = hidden @ w + b
    greedy = jnp.where(q1 < q2, 2.0, 1.0)
    z_next = jnp.where(q1 < q2, z2, z1)
    delta = reward + GAMMA * jnp.maximum(q1, q2) - q

    slope = w * (1 - z * z)
    xg = gv[0] + gv[1] * s + gv[2] * a
    est_v, est_w = slope * xg, gw @ z + gb
    along_x = ALPHA_V * slope * (delta + 2 * z * xg * (delta - est_v))
    along_next = -ALPHA_V * GAMMA * w * (1 - z_next * z_next) * est_v
    params = (
        v + jnp.outer(x, along_x) + jnp.outer(jnp.stack([1.0, s2, greedy]), along_next),
        w + ALPHA_W * (delta * z - GAMMA * z_next * est_w),
        b + ALPHA_W * (delta - GAMMA * est_w),
        gv + jnp.outer(x, BETA_V * (delta - est_v) * slope),
        gw + BETA_W * (delta - est_w) * z,
        gb + BETA_W * (delta - est_w),
    )
    return (params, s2, epsilon_greedy(greedy, u, eps)), reward


def episode(params: tuple, key_and_eps: tuple) -> tuple[tuple, Array]:
    key, eps = key_and_eps
    u = jax.random.uniform(key, (STEPS + 2,))
    s = jnp.where(u[-1] < 0.5, 2.0, 1.0)
    v, w = params[:2]
    q1, q2 = jnp.tanh(v[0] + v[1] * s + jnp.outer(jnp.array([1.0, 2.0]), v[2])) @ w
    a = epsilon_greedy(jnp.where(q1 < q2, 2.0, 1.0), u[0], eps)
    (params, _, _), rewards = jax.lax.scan(lambda c, ut: step(c, ut, eps), (params, s, a), u[1:-1])
    return params, rewards.sum()


def run(key: Array, schedule: ArrayLike, hidden: int) -> tuple[tuple, Array]:
    """One agent's final parameters, and its sum of rewards in each episode."""
    init_key, key = jax.random.split(key)
    theta = jax.random.uniform(init_key, (4 * hidden + 1,), minval=-0.1, maxval=0.1)
    weights = (theta[: 3 * hidden].reshape(3, hidden), theta[3 * hidden : -1], theta[-1])
    params = weights + tuple(jnp.zeros_like(p) for p in weights)
    return jax.lax.scan(episode, params, (jax.random.split(key, len(schedule)), schedule))
