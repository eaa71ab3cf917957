"""The octopus arm's forces, their integration and the test for a touch, as in docs/arm.md."""

import numpy as np

from neuraltd.core import arm
from neuraltd.core.arm import ANGLE, COMPARTMENTS, LOWER, MUSCLES, SPIN, STATE_SIZE, UPPER
from neuraltd.core.types import Bools, Floats

type Vector = tuple[Floats, Floats]
type Node = tuple[Floats, Floats, Floats, Floats]  # x, y, vx, vy

# For each Runge-Kutta stage: how far along its slope the next stage looks, and its final weight.
_STAGES = arm.TIME_STEP * np.array([[1 / 2, 1 / 6], [1 / 2, 1 / 3], [1, 1 / 3], [0, 1 / 6]])
# At rest D is 0 but for rounding, which the square root would magnify to 1e-7. So less counts as 0.
_AREA_ROUNDING = 1e-14
_INVERSE_MASS, _INVERSE_LENGTH, _INVERSE_WIDTH = 1 / arm.MASS, 1 / arm.LENGTH, 1 / arm.WIDTH


def _base_radius(angle: Floats) -> Vector:
    return arm.BASE_RADIUS * np.cos(angle), arm.BASE_RADIUS * np.sin(angle)


def _base_nodes(radius: Vector, spin: Floats) -> tuple[Node, Node]:
    x, y = radius
    return (arm.PIVOT_X + x, y, -spin * y, spin * x), (arm.PIVOT_X - x, -y, spin * y, -spin * x)


def _node(state: Floats, row: int) -> Node:
    return state[row], state[row + 1], state[row + 2], state[row + 3]


def _muscle(
    p: Node, q: Node, stiffness: Floats, inverse_rest_length: float, strength: float
) -> tuple[Vector, Vector]:
    """The force on end P, and the unit vector from P to Q. Both are zero if the ends coincide."""
    dx, dy = q[0] - p[0], q[1] - p[1]
    square = dx * dx + (dy * dy + 1e-300)
    inverse_square = 1 / square
    inverse = np.sqrt(square) * inverse_square  # 1/ℓ, with a division that need not await the root
    # The tension and both of its terms are divided by ℓ here.
    stretch = np.maximum(inverse_rest_length - arm.SLACK_LENGTH * inverse, 0.0)
    lengthening = ((q[2] - p[2]) * dx + (q[3] - p[3]) * dy) * inverse_square
    tension = strength * (arm.DAMPING * lengthening + stiffness * stretch)
    return (tension * dx, tension * dy), (dx * inverse, dy * inverse)


def _pressure(p: Vector, q: Vector, rest_area: float) -> Floats:
    """g = sgn(A) sgn(D) √(10 |D|) of a compartment with diagonals p and q."""
    area = 0.5 * (p[0] * q[1] - p[1] * q[0])
    excess = abs(area) - rest_area
    g = np.copysign(np.sqrt(arm.PRESSURE * abs(excess)), area * excess)
    return np.where((area == 0) | (abs(excess) < _AREA_ROUNDING), 0.0, g)


def _drag(node: Node, tangent: Vector) -> Vector:
    """Quadratic drag, weaker along the arm's side than across it."""
    (_, _, vx, vy), (tx, ty) = node, tangent
    along, across = vx * tx + vy * ty, vy * tx - vx * ty
    along, across = arm.DRAG_ALONG * abs(along) * along, arm.DRAG_ACROSS * abs(across) * across
    return across * ty - along * tx, -(along * ty + across * tx)


def _compartment_forces(
    state: Floats, base: tuple[Node, Node], stiffness: Floats, inner: Floats, outer: Floats
) -> None:
    """Find the forces of each compartment's muscles and pressure on its four corners.

    In the four rows of a free node, `outer` gets the force on it from the compartment that it ends,
    and then the direction of that side. `inner` gets the force on the same side's other corner.
    """
    upper, lower = base
    for i in range(COMPARTMENTS):
        up, low = UPPER + 4 * i, LOWER + 4 * i
        near_upper, near_lower, upper, lower = upper, lower, _node(state, up), _node(state, low)
        inverse, strength = _INVERSE_LENGTH[i], arm.LONGITUDINAL_STRENGTH[i]
        dorsal, upper_side = _muscle(near_upper, upper, stiffness[3 * i], inverse, strength)
        across, _ = _muscle(upper, lower, stiffness[3 * i + 1], _INVERSE_WIDTH[i], arm.WIDTH[i])
        ventral, lower_side = _muscle(near_lower, lower, stiffness[3 * i + 2], inverse, strength)
        p = lower[0] - near_upper[0], lower[1] - near_upper[1]
        q = upper[0] - near_lower[0], upper[1] - near_lower[1]
        g = _pressure(p, q, arm.AREA[i])

        inner[up], inner[up + 1] = dorsal[0] + g * q[1], dorsal[1] - g * q[0]
        inner[low], inner[low + 1] = ventral[0] - g * p[1], ventral[1] + g * p[0]
        outer[up] = across[0] - dorsal[0] + g * p[1]
        outer[up + 1] = across[1] - dorsal[1] - g * p[0]
        outer[low] = -across[0] - ventral[0] - g * q[1]
        outer[low + 1] = -across[1] - ventral[1] + g * q[0]
        outer[up + 2], outer[up + 3] = upper_side
        outer[low + 2], outer[low + 3] = lower_side


def _acceleration(node: Node, row: int, i: int, inner: Floats, outer: Floats) -> Vector:
    """That of a free node at the outer end of compartment i."""
    fx, fy = _drag(node, (outer[row + 2], outer[row + 3]))
    fx, fy = fx + outer[row], fy + outer[row + 1]
    if i < COMPARTMENTS - 1:
        fx, fy = fx + inner[row + 4], fy + inner[row + 5]
    ax, ay = fx * _INVERSE_MASS[i + 1], fy * _INVERSE_MASS[i + 1]
    return ax, np.where(node[1] >= arm.SURFACE, ay - arm.GRAVITY, ay)


def _runge_kutta(arrays: tuple[Floats, ...], stage: int, row: int, slope: Floats) -> None:
    """Add a stage's share to one value's step, and place the probe for the next stage."""
    state, probe, total = arrays
    ahead, weight = _STAGES[stage, 0], _STAGES[stage, 1]
    if stage == 3:
        state[row] = probe[row] = total[row] + weight * slope
    else:
        total[row] = (state[row] if stage == 0 else total[row]) + weight * slope
        probe[row] = state[row] + ahead * slope


def advance(state: Floats, action: Floats) -> None:
    """Move `state` on by one step, in place."""
    probe, inner, outer = np.empty_like(state), np.empty_like(state), np.empty_like(state)
    arrays, stiffness = (state, probe, np.empty_like(state)), np.empty_like(action)
    drive = arm.TORQUE * (action[0] - action[1])
    for muscle in range(3 * COMPARTMENTS):
        activation = np.clip(action[MUSCLES + muscle], 0.0, 1.0)
        stiffness[muscle] = arm.ACTIVE_STIFFNESS * activation + arm.PASSIVE_STIFFNESS
    state[ANGLE] -= 2 * np.pi * np.rint(state[ANGLE] / (2 * np.pi))
    for row in range(STATE_SIZE):
        probe[row] = state[row]

    next_radius = _base_radius(probe[ANGLE])
    for _ in range(arm.SUBSTEPS):
        for stage in range(4):
            # θ moves first, so that the processor finds its next sine and the forces together.
            _runge_kutta(arrays, stage, ANGLE, probe[SPIN])
            radius, next_radius = next_radius, _base_radius(probe[ANGLE])
            _compartment_forces(probe, _base_nodes(radius, probe[SPIN]), stiffness, inner, outer)
            for i in range(COMPARTMENTS):
                for side in range(2):
                    row = UPPER + side * (LOWER - UPPER) + 4 * i
                    node = _node(probe, row)
                    ax, ay = _acceleration(node, row, i, inner, outer)
                    _runge_kutta(arrays, stage, row, node[2])
                    _runge_kutta(arrays, stage, row + 1, node[3])
                    _runge_kutta(arrays, stage, row + 2, ax)
                    _runge_kutta(arrays, stage, row + 3, ay)
            couple = inner[UPPER] - inner[LOWER], inner[UPPER + 1] - inner[LOWER + 1]
            torque = drive + radius[0] * couple[1] - radius[1] * couple[0]
            _runge_kutta(arrays, stage, SPIN, torque * (1 / arm.BASE_INERTIA))


def _from_goal(node: Node, goal: tuple[float, float]) -> Vector:
    """The simulator rounds corners to single precision, and Veltkamp's splitting does so here."""
    x, y = node[0] * 2**29 + node[0], node[1] * 2**29 + node[1]
    return x - (x - node[0]) - goal[0], y - (y - node[1]) - goal[1]


def _crossing(p: Vector, q: Vector) -> Floats:
    """±1 if the edge from P to Q passes up or down on the right of the origin, otherwise 0."""
    left, right = p[0] * q[1], p[1] * q[0]
    upward = (p[1] <= 0) & (q[1] > 0) & (left > right)
    downward = (p[1] > 0) & (q[1] <= 0) & (left < right)
    return np.where(upward, 1.0, np.where(downward, -1.0, 0.0))


def touches(state: Floats, goal: tuple[float, float]) -> Bools:
    """Whether the outline of some compartment winds around the goal."""
    upper, lower = _base_nodes(_base_radius(state[ANGLE]), state[SPIN])
    a, d = _from_goal(upper, goal), _from_goal(lower, goal)
    windings = np.zeros_like(a[0])
    for i in range(COMPARTMENTS):
        b = _from_goal(_node(state, UPPER + 4 * i), goal)
        c = _from_goal(_node(state, LOWER + 4 * i), goal)
        windings = windings + abs(
            _crossing(a, b) + _crossing(b, c) + _crossing(c, d) + _crossing(d, a)
        )
        a, d = b, c
    return windings > 0
