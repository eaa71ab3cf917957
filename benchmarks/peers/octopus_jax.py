"""The octopus arm's step in JAX: float64, a batch of arms, tuned for one CPU core.

Arms lie on the last axis inside the integrator, so every operation vectorises over them. The
barriers stop XLA from recomputing shared values in each fused loop.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.lax import optimization_barrier as barrier

jax.config.update("jax_enable_x64", True)

SUBSTEPS, DT = 25, 0.2
RK4 = DT * np.array([[1 / 2, 1 / 6], [1 / 2, 1 / 3], [1, 1 / 3], [0, 1 / 6]])  # next offset, weight
X = 0.001974575 + 0.897315 * np.arange(11)[:, None]
H = 0.430283125 - 0.00618185 * np.arange(11)[:, None]
MASS = np.array(
    [
        0.675233311763865,
        0.675233311763865,
        0.6689518869502691,
        0.6627037820540759,
        0.656489948437103,
        0.6503113685034645,
        0.6441690566663911,
        0.6380640603292209,
        0.631997460878506,
        0.625970374686908,
        0.6199839541231545,
    ]
)[:, None]
WIDTH, LENGTH = 2 * H[1:], np.hypot(X[1:] - X[:-1], H[1:] - H[:-1])
STRENGTH, AREA = WIDTH**2 / (2 * LENGTH), (X[1:] - X[:-1]) * (H[1:] + H[:-1])
INERTIA = 2 * MASS[0] * H[0] ** 2

Vector = tuple[Array, Array]
Nodes = tuple[Array, ...]  # x, y, vx, vy, each of shape (10, arms)
State = tuple[Array, Array, Nodes, Nodes]  # theta, omega, upper, lower


def muscle(
    p: Nodes, q: Nodes, gain: Array, rest: np.ndarray, k: np.ndarray
) -> tuple[Vector, Vector]:
    """The force on end p, and the unit vector from p to q."""
    dx, dy, dvx, dvy = (b - a for a, b in zip(p, q, strict=True))
    length = jnp.sqrt(dx * dx + dy * dy)
    inverse = 1 / jnp.maximum(length, 1e-300)
    ex, ey = dx * inverse, dy * inverse
    tension = barrier(k * (gain * jnp.maximum(length * (1 / rest) - 0.1, 0) + dvx * ex + dvy * ey))
    return (tension * ex, tension * ey), (ex, ey)


def node_rates(nodes: Nodes, tangent: Vector, far: Vector, near: Vector) -> Nodes:
    """Add drag and weight to the forces of each compartment on its far and near corner."""
    (_, y, vx, vy), (tx, ty) = nodes, tangent
    along, across = vx * tx + vy * ty, vy * tx - vx * ty
    along, across = -0.4 * jnp.abs(along) * along, -jnp.abs(across) * across
    nx, ny = (barrier(jnp.concatenate([f[1:], jnp.zeros_like(f[:1])])) for f in near)
    fx = far[0] + nx + along * tx - across * ty
    fy = far[1] + ny + along * ty + across * tx - jnp.where(y >= 5, 0.01 * MASS[1:], 0)
    return vx, vy, fx * (1 / MASS[1:]), fy * (1 / MASS[1:])


def rates(state: State, torque: Array, gains: list[Array]) -> State:
    """The time derivative of the state."""
    theta, omega, upper, lower = state
    rx, ry = barrier((H[0] * jnp.cos(theta), H[0] * jnp.sin(theta)))
    upper_base = X[0] + rx, ry, -omega * ry, omega * rx
    lower_base = X[0] - rx, -ry, omega * ry, -omega * rx
    upper_near = tuple(
        jnp.concatenate([b[None], a[:-1]]) for a, b in zip(upper, upper_base, strict=True)
    )
    lower_near = tuple(
        jnp.concatenate([b[None], a[:-1]]) for a, b in zip(lower, lower_base, strict=True)
    )

    (dx, dy), upper_tangent = muscle(upper_near, upper, gains[0], LENGTH, STRENGTH)
    (tx, ty), _ = muscle(upper, lower, gains[1], WIDTH, WIDTH)
    (vx, vy), lower_tangent = muscle(lower_near, lower, gains[2], LENGTH, STRENGTH)
    px, py = lower[0] - upper_near[0], lower[1] - upper_near[1]
    qx, qy = upper[0] - lower_near[0], upper[1] - lower_near[1]
    area = 0.5 * (px * qy - py * qx)
    excess = jnp.abs(area) - AREA
    g = barrier(jnp.sign(area * excess) * jnp.sqrt(10 * jnp.abs(excess)))

    (ux, uy), (lx, ly) = barrier(((dx + g * qy, dy - g * qx), (vx - g * py, vy + g * px)))
    alpha = (torque + rx * (uy[0] - ly[0]) - ry * (ux[0] - lx[0])) / INERTIA
    upper_rates = node_rates(upper, upper_tangent, (tx - dx + g * py, ty - dy - g * px), (ux, uy))
    lower_rates = node_rates(lower, lower_tangent, (-tx - vx - g * qy, -ty - vy + g * qx), (lx, ly))
    return barrier((omega, alpha, upper_rates, lower_rates))


@jax.jit
def step(states: Array, actions: Array) -> Array:
    """Advance states of shape (arms, 82) by one step under actions of shape (arms, 32)."""
    s, a = states.T.astype(float), actions.T.astype(float)
    torque = 0.025 * (a[0] - a[1])
    gains = [0.1 * jnp.clip(a[2 + i :: 3], 0, 1) + 0.04 for i in range(3)]

    def substep(_: Array, start: State) -> State:
        def stage(carry: tuple[State, State], h: Array) -> tuple[tuple[State, State], None]:
            slope = rates(carry[0], torque, gains)
            probe = jax.tree.map(lambda y, k: y + h[0] * k, start, slope)
            return (probe, jax.tree.map(lambda y, k: y + h[1] * k, carry[1], slope)), None

        return lax.scan(stage, (start, start), RK4)[0][1]

    theta = s[0] - 2 * jnp.pi * jnp.round(s[0] / (2 * jnp.pi))
    upper, lower = (tuple(side[i::4] for i in range(4)) for side in (s[2:42], s[42:]))
    theta, omega, *sides = lax.fori_loop(0, SUBSTEPS, substep, (theta, s[1], upper, lower))
    return jnp.vstack([theta, omega, *(jnp.stack(side, 1).reshape(40, -1) for side in sides)]).T
