"""The octopus arm's dynamics, as docs/arm.md states them, for several arms at once.

Each arm has a lane of a `Block`, so the code reads as for one arm and never mixes two.
"""

import math
from typing import TypeAlias

import numpy as np

from neuraltd.core.environments import octopus_model as model
from neuraltd.core.environments.octopus_model import (
    ACTION_SIZE,
    ANGLE,
    COMPARTMENTS,
    LOWER,
    MUSCLES,
    SPIN,
    STATE_SIZE,
    UPPER,
)
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.block import LANES, Block, Field
from neuraltd.engine.compiled import inlined, kernel
from neuraltd.engine.lanes import Lanes, where

Vector: TypeAlias = tuple[Lanes, Lanes]
Node: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]  # x, y, vx, vy

# For each Runge-Kutta stage: how far along its slope the next stage looks, and its final weight.
_STAGES = model.TIME_STEP * np.array([[1 / 2, 1 / 6], [1 / 2, 1 / 3], [1, 1 / 3], [0, 1 / 6]])
_TAYLOR = np.array([(-1) ** (n // 2) / math.factorial(n) for n in range(24)])  # cos even, sin odd
_PI_REMAINDER = math.sin(math.pi)  # π minus the float nearest to it
# At rest D is 0 but for rounding, which the square root would magnify to 1e-7. So less counts as 0.
_AREA_ROUNDING = 1e-14
_INVERSE_MASS, _INVERSE_LENGTH, _INVERSE_WIDTH = 1 / model.MASS, 1 / model.LENGTH, 1 / model.WIDTH


def make_arms(lanes: int = LANES) -> Block:
    """Arms at rest. All fields but `state`, `action` and `touched` are scratch."""
    rows = dict.fromkeys(("state", "probe", "total"), (STATE_SIZE,))
    arms = Block(lanes, action=(ACTION_SIZE,), touched=(), stiffness=(3 * COMPARTMENTS,), **rows)
    arms.state[:] = model.initial_state()[:, None]
    return arms


@inlined
def _nearest_whole(x: Lanes) -> Lanes:
    return (x + 1.5 * 2**52) - 1.5 * 2**52  # floats of that size have no fraction


@inlined
def _to_single(x: Lanes) -> Lanes:
    """Rounded to the 24 bits of single precision, by Veltkamp's splitting."""
    scaled = x * 2**29 + x
    return scaled - (scaled - x)


@inlined
def _at_least(x: Lanes, floor: float) -> Lanes:
    return where(x < floor, floor, x)  # keeps NaN


@inlined
def _base_radius(angle: Lanes) -> Vector:
    """ρ = h₀ (cos θ, sin θ), by series about the nearest half turn: libm does not vectorise."""
    half_turns = _nearest_whole(angle * (1 / math.pi))
    rest = angle - half_turns * math.pi - half_turns * _PI_REMAINDER
    square, cos, sin = rest * rest, 0.0, 0.0
    for n in range(len(_TAYLOR) - 2, -1, -2):
        cos, sin = cos * square + _TAYLOR[n], sin * square + _TAYLOR[n + 1]
    radius = where(
        2 * _nearest_whole(0.5 * half_turns) == half_turns, model.BASE_RADIUS, -model.BASE_RADIUS
    )
    return radius * cos, radius * rest * sin


@inlined
def _base_nodes(radius: Vector, spin: Lanes) -> tuple[Node, Node]:
    x, y = radius
    return (model.PIVOT_X + x, y, -spin * y, spin * x), (model.PIVOT_X - x, -y, spin * y, -spin * x)


@inlined
def _node(state: Field, row: int) -> Node:
    return state[row], state[row + 1], state[row + 2], state[row + 3]


@inlined
def _muscle(
    p: Node, q: Node, stiffness: Lanes, inverse_rest_length: float, strength: float
) -> tuple[Vector, Vector]:
    """The force T e on end P, and the unit vector e from P to Q (zero if they coincide)."""
    dx, dy = q[0] - p[0], q[1] - p[1]
    square = dx * dx + dy * dy
    length = np.sqrt(square)
    inverse = length * (1 / (square + 1e-300))  # the division need not wait for the root
    ex, ey = dx * inverse, dy * inverse
    stretch = _at_least(length * inverse_rest_length - model.SLACK_LENGTH, 0.0)
    lengthening = (q[2] - p[2]) * ex + (q[3] - p[3]) * ey
    tension = strength * (stiffness * stretch + model.DAMPING * lengthening)
    return (tension * ex, tension * ey), (ex, ey)


@inlined
def _pressure(p: Vector, q: Vector, rest_area: float) -> Lanes:
    """g = sgn(A) sgn(D) √(10 |D|) of a compartment with diagonals p and q."""
    area = 0.5 * (p[0] * q[1] - p[1] * q[0])
    excess = abs(area) - rest_area
    g = np.copysign(np.sqrt(model.PRESSURE * abs(excess)), area * excess)
    return where((area == 0) | (abs(excess) < _AREA_ROUNDING), 0.0, g)


@inlined
def _drag(node: Node, tangent: Vector) -> Vector:
    """Quadratic drag, weaker along the arm's side than across it."""
    (_, _, vx, vy), (tx, ty) = node, tangent
    along, across = vx * tx + vy * ty, vy * tx - vx * ty
    along, across = model.DRAG_ALONG * abs(along) * along, model.DRAG_ACROSS * abs(across) * across
    return across * ty - along * tx, -(along * ty + across * tx)


@inlined
def _use_slope(arms: Block, row: int, slope: Lanes, stage: int) -> None:
    """Add a stage's share to one value's Runge-Kutta step, and place its next probe."""
    ahead, weight = _STAGES[stage, 0], _STAGES[stage, 1]
    if stage == 3:
        arms.state[row] = arms.probe[row] = arms.total[row] + weight * slope
    else:
        arms.total[row] = (arms.state[row] if stage == 0 else arms.total[row]) + weight * slope
        arms.probe[row] = arms.state[row] + ahead * slope


@inlined
def _move_node(
    arms: Block, row: int, node: Node, force: Vector, inverse_mass: float, stage: int
) -> None:
    _, y, vx, vy = node
    ax, ay = force[0] * inverse_mass, force[1] * inverse_mass
    ay = where(y >= model.SURFACE, ay - model.GRAVITY, ay)
    _use_slope(arms, row, vx, stage)
    _use_slope(arms, row + 1, vy, stage)
    _use_slope(arms, row + 2, ax, stage)
    _use_slope(arms, row + 3, ay, stage)


@inlined
def _move_nodes(arms: Block, radius: Vector, stage: int) -> Lanes:
    """Move each free node by one stage as soon as its force is whole; return the base's torque."""
    probe, stiffness = arms.probe, arms.stiffness
    upper, lower = _base_nodes(radius, probe[SPIN])
    torque = 0.0 * radius[0]
    on_upper = on_lower = torque, torque
    for i in range(COMPARTMENTS):
        up, low = UPPER + 4 * i, LOWER + 4 * i
        near_upper, near_lower, upper, lower = upper, lower, _node(probe, up), _node(probe, low)
        inverse, strength = _INVERSE_LENGTH[i], model.LONGITUDINAL_STRENGTH[i]
        dorsal, upper_side = _muscle(near_upper, upper, stiffness[3 * i], inverse, strength)
        across, _ = _muscle(upper, lower, stiffness[3 * i + 1], _INVERSE_WIDTH[i], model.WIDTH[i])
        ventral, lower_side = _muscle(near_lower, lower, stiffness[3 * i + 2], inverse, strength)
        p = lower[0] - near_upper[0], lower[1] - near_upper[1]
        q = upper[0] - near_lower[0], upper[1] - near_lower[1]
        g = _pressure(p, q, model.AREA[i])

        on_upper = on_upper[0] + (dorsal[0] + g * q[1]), on_upper[1] + (dorsal[1] - g * q[0])
        on_lower = on_lower[0] + (ventral[0] - g * p[1]), on_lower[1] + (ventral[1] + g * p[0])
        if i == 0:
            couple = on_upper[0] - on_lower[0], on_upper[1] - on_lower[1]
            torque = radius[0] * couple[1] - radius[1] * couple[0]
        else:
            _move_node(arms, up - 4, near_upper, on_upper, _INVERSE_MASS[i], stage)
            _move_node(arms, low - 4, near_lower, on_lower, _INVERSE_MASS[i], stage)
        upper_drag, lower_drag = _drag(upper, upper_side), _drag(lower, lower_side)
        on_upper = (
            upper_drag[0] + across[0] - dorsal[0] + g * p[1],
            upper_drag[1] + across[1] - dorsal[1] - g * p[0],
        )
        on_lower = (
            lower_drag[0] - across[0] - ventral[0] - g * q[1],
            lower_drag[1] - across[1] - ventral[1] + g * q[0],
        )
    _move_node(arms, LOWER - 4, upper, on_upper, _INVERSE_MASS[COMPARTMENTS], stage)
    _move_node(arms, STATE_SIZE - 4, lower, on_lower, _INVERSE_MASS[COMPARTMENTS], stage)
    return torque


@kernel
def advance(arms: Block) -> None:
    """Move `arms.state` on by one step under `arms.action`."""
    drive = model.TORQUE * (arms.action[0] - arms.action[1])
    for muscle in range(3 * COMPARTMENTS):
        activation = _at_least(arms.action[MUSCLES + muscle], 0.0)
        activation = where(activation > 1, 1.0, activation)
        arms.stiffness[muscle] = model.ACTIVE_STIFFNESS * activation + model.PASSIVE_STIFFNESS
    arms.state[ANGLE] -= math.tau * _nearest_whole(arms.state[ANGLE] / math.tau)
    for row in range(STATE_SIZE):
        arms.probe[row] = arms.state[row]

    next_radius = _base_radius(arms.probe[ANGLE])
    for _ in range(model.SUBSTEPS):
        for stage in range(4):
            # θ moves first, so that the long series for its next value overlaps with the forces.
            _use_slope(arms, ANGLE, arms.probe[SPIN], stage)
            radius, next_radius = next_radius, _base_radius(arms.probe[ANGLE])
            torque = drive + _move_nodes(arms, radius, stage)
            _use_slope(arms, SPIN, torque * (1 / model.BASE_INERTIA), stage)


@inlined
def _from_goal(node: Node, goal_x: float, goal_y: float) -> Vector:
    return _to_single(node[0]) - goal_x, _to_single(node[1]) - goal_y


@inlined
def _crossing(p: Vector, q: Vector) -> Lanes:
    """±1 if the edge from P to Q passes up or down on the right of the origin, otherwise 0."""
    side = p[0] * q[1] - p[1] * q[0]
    upward = (p[1] <= 0) & (q[1] > 0) & (side > 0)
    downward = (p[1] > 0) & (q[1] <= 0) & (side < 0)
    return where(upward, 1.0, where(downward, -1.0, 0.0))


@kernel
def feel_for_goal(arms: Block, goal_x: float, goal_y: float) -> None:
    """Set `arms.touched` to 1 if some compartment's outline winds around the goal, else to 0."""
    upper, lower = _base_nodes(_base_radius(arms.state[ANGLE]), 0.0)
    a, d = _from_goal(upper, goal_x, goal_y), _from_goal(lower, goal_x, goal_y)
    windings = 0.0 * a[0]
    for i in range(COMPARTMENTS):
        b = _from_goal(_node(arms.state, UPPER + 4 * i), goal_x, goal_y)
        c = _from_goal(_node(arms.state, LOWER + 4 * i), goal_x, goal_y)
        windings += abs(_crossing(a, b) + _crossing(b, c) + _crossing(c, d) + _crossing(d, a))
        a, d = b, c
    arms.touched[:] = where(windings > 0, 1.0, 0.0)


@kernel
def step(arms: Block, states: Floats, actions: Floats, goal: Floats, touched: Bools) -> None:
    """Advance any number of `states` (n, 82) in place under `actions` (n, 32); fill `touched` (n).

    The block is scratch: the arms pass through its lanes, a few at a time.
    """
    lanes = arms.state.shape[1]
    for first in range(0, len(states), lanes):
        count = min(lanes, len(states) - first)
        for lane in range(count):
            for row in range(STATE_SIZE):
                arms.state[row, lane] = states[first + lane, row]
            for row in range(ACTION_SIZE):
                arms.action[row, lane] = actions[first + lane, row]
        advance(arms)
        feel_for_goal(arms, goal[0], goal[1])
        for lane in range(count):
            touched[first + lane] = arms.touched[lane] > 0
            for row in range(STATE_SIZE):
                states[first + lane, row] = arms.state[row, lane]
