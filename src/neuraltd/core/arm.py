"""The octopus arm's constants, actions and geometry.

The physical constants are the defaults of the 2009 RL Competition's simulator; the goal, rewards
and step limit are those of Lee & Anderson, section IV.B. docs/arm.md describes the model.
"""

from collections.abc import Sequence

import numpy as np

from neuraltd.core.types import Floats
from neuraltd.errors import UserError

COMPARTMENTS = 10

# A state is θ, ω, then (x, y, vx, vy) of each free upper node, then of each free lower node.
ANGLE, SPIN, UPPER, LOWER, STATE_SIZE = 0, 1, 2, 42, 82
# An action is two torques, then (dorsal, transverse, ventral) activations of each compartment.
MUSCLES, ACTION_SIZE = 2, 32

GOAL = (4.0, 3.0)
GOAL_REWARD, STEP_REWARD, STEP_LIMIT = 10.0, -0.01, 1000

SUBSTEPS, TIME_STEP = 25, 0.2
ACTIVE_STIFFNESS, PASSIVE_STIFFNESS, SLACK_LENGTH, DAMPING = 0.1, 0.04, 0.1, 1.0
PRESSURE, TORQUE = 10.0, 0.025
DRAG_ALONG, DRAG_ACROSS = 0.4, 1.0
SURFACE, GRAVITY = 5.0, 0.01

# One value for each cross-section, from the base to the tip.
REST_X = 0.001974575 + 0.897315 * np.arange(COMPARTMENTS + 1)
HALF_WIDTH = 0.430283125 - 0.00618185 * np.arange(COMPARTMENTS + 1)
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
)
PIVOT_X, BASE_RADIUS = float(REST_X[0]), float(HALF_WIDTH[0])
BASE_INERTIA = 2 * float(MASS[0]) * BASE_RADIUS * BASE_RADIUS

# One value for each compartment. A transverse muscle's strength equals its length at rest.
WIDTH = 2 * HALF_WIDTH[1:]
LENGTH = np.sqrt(np.square(np.diff(REST_X)) + np.square(np.diff(HALF_WIDTH)))
LONGITUDINAL_STRENGTH = WIDTH * WIDTH / (2 * LENGTH)
AREA = np.diff(REST_X) * (HALF_WIDTH[1:] + HALF_WIDTH[:-1])

# The paper does not say which of the simulator's eight discrete actions are its six.
ACTION_SETS = {"muscles": (2, 3, 4, 5, 6, 7), "with_torques": (0, 1, 2, 3, 4, 5)}


def initial_state() -> Floats:
    """The arm at rest, straight and pointing right."""
    nodes = np.zeros((2, COMPARTMENTS, 4))
    nodes[..., 0] = REST_X[1:]
    nodes[..., 1] = HALF_WIDTH[1:], -HALF_WIDTH[1:]
    return np.concatenate([[np.pi / 2, 0.0], nodes.ravel()])


def discrete_actions(action_set: str | Sequence[int] = range(8)) -> Floats:
    """A named set of the simulator's eight actions, or those with these numbers, one in each row.

    Each is one torque, or one kind of muscle in one half of the arm.
    """
    given = ACTION_SETS.get(action_set, ()) if isinstance(action_set, str) else action_set
    chosen = np.asarray(given)
    if chosen.ndim != 1 or not 0 < len({*chosen.tolist()} & {*range(8)}) == len(chosen):
        allowed = f"{', '.join(map(repr, ACTION_SETS))} or a list of different numbers from 0 to 7"
        raise UserError(f"action_set must be {allowed}, not {action_set!r}")
    actions = np.zeros((8, ACTION_SIZE))
    actions[:2, :MUSCLES] = np.eye(2)
    halves = np.repeat(np.eye(2), COMPARTMENTS // 2, axis=1)
    actions[2:, MUSCLES:] = np.kron(halves, np.eye(3))
    return actions[chosen.astype(int)]


def input_scaling(scaled: bool) -> tuple[Floats, Floats, float]:
    """How a network sees the arm: inputs (state − shift) · gain, and actions from `low` to 1.

    Scaled, they are θ/π, x/12, (y + 3)/9, velocities as they are, and actions in [−1, 1].
    """
    if not scaled:
        return np.zeros(STATE_SIZE), np.ones(STATE_SIZE), 0.0
    shift = np.array([0.0, 0.0, *[0.0, -3.0, 0.0, 0.0] * (2 * COMPARTMENTS)])
    gain = 1 / np.array([np.pi, 1.0, *[12.0, 9.0, 1.0, 1.0] * (2 * COMPARTMENTS)])
    return shift, gain, -1.0


def outline(states: Floats) -> Floats:
    """The arm's polygon, (..., 82) to (..., 22, 2): upper nodes outward, lower nodes back."""
    angle = states[..., ANGLE, None]
    radius = BASE_RADIUS * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    pivot = np.array([PIVOT_X, 0.0])
    nodes = states[..., UPPER:].reshape(*states.shape[:-1], 2, COMPARTMENTS, 4)[..., :2]
    upper, lower = nodes[..., 0, :, :], nodes[..., 1, ::-1, :]
    return np.concatenate([pivot + radius, upper, lower, pivot - radius], axis=-2)
