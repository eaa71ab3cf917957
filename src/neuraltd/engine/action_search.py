"""a* = argmaxₐ Q(s, a), over a box of actions or a list of them (Lee & Anderson, section III.C).

The continuous search is the scaled conjugate gradient of Møller (1993), written for ascent, with
his step numbers. It departs from his in two ways. The curvature pᵀHp is exact, the limit of his
finite difference. And it keeps to a box: trial points are projected onto it, and directions lose
the components that press against a bound. Away from the bounds the steps are his.

The networks are those of a block that also has the fields of `search_shapes`. Actions are in the
units of the network's inputs, and `share` holds the state's part of xᵀv (see `state_share`).
"""

from neuraltd.engine.block import Block, Field, Shape
from neuraltd.engine.compiled import inlined, kernel
from neuraltd.engine.lanes import Lanes, Mask, any_lane, where
from neuraltd.engine.tanh import tanh
from neuraltd.engine.tanh_network import four, product, slope

FIRST_SCALE = 1e-6  # Møller's λ₁
FLAT = 1e-9  # the search ends where the gradient, within the bounds, is shorter than this


def search_shapes(actions: int, hidden: int, choices: int) -> dict[str, Shape]:
    """The fields that the searches need, for actions of `actions` numbers and `choices` listed."""
    return (
        dict.fromkeys(("best", "ascent", "direction", "trial", "trial_ascent"), (actions,))
        | dict.fromkeys(("share", "best_z", "trial_z", "per_hidden"), (hidden,))
        | {"choices": (choices, actions), "choice_values": (choices,)}
    )


@inlined
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """The nearest point within the bounds; NaN stays NaN."""
    return where(x < low, low, where(x > high, high, x))


@kernel
def _to_hidden(net: Block, action: Field) -> None:
    """per_hidden = aᵀv⁽ᵃ⁾."""
    product(net.v, net.v.shape[1] - 1 - len(action), action, len(action), 0.0, net.per_hidden)


@kernel
def _gradient(net: Block, z: Field, out: Field) -> None:
    """∂Q/∂a = w ⊙ (1 − z²) v⁽ᵃ⁾ᵀ."""
    states = net.v.shape[1] - 1 - len(out)
    for m in range(len(net.v)):
        net.per_hidden[m] = slope(net, z, m)
    for first in range(0, len(out), 4):
        a, b, c, d = four(first, len(out))
        sum_a = sum_b = sum_c = sum_d = 0.0
        for m in range(len(net.v)):
            sum_a = sum_a + net.v[m, states + a] * net.per_hidden[m]
            sum_b = sum_b + net.v[m, states + b] * net.per_hidden[m]
            sum_c = sum_c + net.v[m, states + c] * net.per_hidden[m]
            sum_d = sum_d + net.v[m, states + d] * net.per_hidden[m]
        out[a], out[b], out[c], out[d] = sum_a, sum_b, sum_c, sum_d


@kernel
def action_value(net: Block, action: Field, z: Field) -> Lanes:
    """Q of one action in the state that gave `share`. Leaves the hidden outputs in `z`."""
    _to_hidden(net, action)
    q = net.w[len(net.v)] * net.bias[:]
    for m in range(len(net.v)):
        z[m] = tanh(net.share[m] + net.per_hidden[m])
        q += net.w[m] * z[m]
    return q


@inlined
def _curvature(net: Block) -> Lanes:
    """−pᵀHp at `best` along `direction`: positive where Q bends down."""
    _to_hidden(net, net.direction)
    total = 0.0
    for m in range(len(net.v)):
        total += (
            2.0 * net.best_z[m] * slope(net, net.best_z, m) * net.per_hidden[m] * net.per_hidden[m]
        )
    return total


@inlined
def _unblocked(move: Lanes, at: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return where(((at <= low) & (move < 0)) | ((at >= high) & (move > 0)), 0.0, move)


@inlined
def _turn(
    net: Block, retry: Mask, beta: Lanes, low: Lanes, high: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """p = r + βp unless retrying, or r if p does not climb. Returns μ = pᵀr, |p|² and |r|²."""
    mu = length = steepness = 0.0 * net.best[0]
    for j in range(len(net.best)):
        r, p = net.ascent[j], net.direction[j]
        p = _unblocked(where(retry, p, r + beta * p), net.best[j], low, high)
        net.direction[j] = p
        mu, length, steepness = mu + p * r, length + p * p, steepness + r * r
    climbs = mu > 0
    for j in range(len(net.best)):
        net.direction[j] = where(climbs, net.direction[j], net.ascent[j])
    return where(climbs, mu, steepness), where(climbs, length, steepness), steepness


@kernel
def conjugate_gradient(net: Block, low: Lanes, high: Lanes, iterations: int) -> Lanes:
    """Climb from `best`, within bounds that may be infinite. Returns Q at the new `best`.

    Q never falls. A lane that has finished stays as it is while the others go on.
    """
    size = len(net.best)
    q = action_value(net, net.best, net.best_z)
    _gradient(net, net.best_z, net.ascent)
    for j in range(size):
        net.ascent[j] = _unblocked(net.ascent[j], net.best[j], low, high)
        net.direction[j] = 0.0
    scale, beta = FIRST_SCALE, 0.0 * q
    retry = beta > 0
    for k in range(1, iterations + 1):
        mu, length, steepness = _turn(net, retry, beta, low, high)
        searching = steepness > FLAT * FLAT
        if not any_lane(searching):
            break

        curvature = _curvature(net)  # step 2
        scale = where(curvature + scale * length > 0, scale, -2.0 * curvature / length)  # step 4
        alpha = mu / (curvature + scale * length)  # steps 3 and 5
        promised = cut = 0.0 * q  # rᵀd for the projected step d is αμ, unless a bound cuts it
        for j in range(size):
            free = net.best[j] + alpha * net.direction[j]
            net.trial[j] = clip(free, low, high)
            promised = promised + net.ascent[j] * (net.trial[j] - net.best[j])
            cut = cut + abs(net.trial[j] - free)
        trial_q = action_value(net, net.trial, net.trial_z)
        comparison = where(promised > 0, 2.0 * (trial_q - q) / promised, 0.0)  # step 6: Δ

        success = searching & (trial_q >= q)  # step 7
        _gradient(net, net.trial_z, net.trial_ascent)
        change = 0.0
        for j in range(size):
            r = _unblocked(net.trial_ascent[j], net.trial[j], low, high)
            change += r * (r - net.ascent[j])
            net.ascent[j] = where(success, r, net.ascent[j])
            net.best[j] = where(success, net.trial[j], net.best[j])
        for m in range(len(net.v)):
            net.best_z[m] = where(success, net.trial_z[m], net.best_z[m])
        q = where(success, trial_q, q)
        # Start again from the gradient on meeting a bound, and every `size` steps.
        retry = ~success & (cut == 0)
        beta = where(success & (cut == 0), change / mu if k % size else 0.0, 0.0)

        delta = mu / where(promised > 0, promised / mu, alpha)  # Møller's δ, for the step as cut
        raised = scale + delta * (1.0 - comparison) / length  # step 8
        scale = where(comparison >= 0.75, 0.25 * scale, where(comparison < 0.25, raised, scale))
    return q


@kernel
def value_choices(net: Block) -> None:
    """Fill `choice_values` with Q of each listed action; `exploration.greedy` is their argmax."""
    for index in range(len(net.choices)):
        net.choice_values[index] = action_value(net, net.choices[index], net.trial_z)


@inlined
def chosen_component(net: Block, index: Lanes, j: int) -> Lanes:
    """Component j of the listed action whose number is `index`."""
    component = net.choices[0, j]
    for other in range(1, len(net.choices)):
        component = where(index == other, net.choices[other, j], component)
    return component
