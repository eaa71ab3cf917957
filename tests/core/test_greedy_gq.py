"""The rules, at a prompt and compiled, against finite differences and hand-worked values."""

import itertools
import math
import re

import numpy as np
import pytest

from neuraltd import plugins
from neuraltd.core.q_network import initial_weights, weight_count
from neuraltd.core.rules import Transition
from neuraltd.core.rules.greedy_gq import terms
from neuraltd.core.terms import TERMS, term_sizes
from neuraltd.engine.agent import Agent, install, new_block, set_weights, weights_of
from neuraltd.engine.allocation import aligned_zeros
from neuraltd.engine.rule_kernels import CompiledRule
from neuraltd.engine.worlds import Spaces
from neuraltd.errors import UserError

INPUTS, HIDDEN = 3, 4
SIZE = weight_count(INPUTS, HIDDEN)
UNIT = np.minimum(np.arange(SIZE) // (INPUTS + 1), HIDDEN)  # the output layer counts as one more
IS_HIDDEN = UNIT < HIDDEN
REWARD, DISCOUNT = 0.7, 0.9
RATES = {"alpha": (0.3, 0.2), "beta": (0.5, 0.4)}
# What multiplies the hidden correction, the output correction and h.
VARIANTS = {
    "greedy_gq": (1, 1, 1),
    "no_h": (1, 1, 0),
    "flipped_h": (1, 1, -1),
    "no_hidden_correction": (0, 1, 1),
    "no_output_correction": (1, 0, 1),
    "no_h_or_hidden_correction": (0, 1, 0),
    "no_h_or_output_correction": (1, 0, 0),
    "diagonal_h": (1, 0, 1),
}
CASES = [
    *itertools.product(["greedy_gq"], ["unit", "layer", "global"], [False, True], [1, 0]),
    *itertools.product(list(VARIANTS)[1:], ["unit"], [False, True], [1]),
]


def example(seed, bias=1, inputs=INPUTS, states=1):
    """Weights, x, x′ and a rule's states."""
    rng = np.random.default_rng(seed)
    theta, *own = rng.uniform(-0.8, 0.8, (1 + states, weight_count(inputs, HIDDEN)))
    return theta, *(np.append(x, bias) for x in rng.normal(size=(2, inputs))), *own


def at_a_prompt(rule, parameters, t, *states):
    """The new weights, and the new states."""
    given = {
        name: np.where(t.output, *np.broadcast_to(v, 2)[::-1]) for name, v in parameters.items()
    }
    step, *states = np.atleast_2d(plugins.find("rules", rule)(t, *states, **given))
    return np.array([t.theta + step, *states])


def compiled(rule, parameters, t, next_x, *states, terms=()):
    """The same, by the engine in one lane of eight; or else the sizes of `terms`."""
    hidden, inputs = int(t.output.sum()) - 1, len(t.x) - 1
    spaces = Spaces(1, np.zeros((1, 1)), False)
    agent = Agent(
        rule, parameters, hidden=hidden, biases=bool(t.x[-1]), features=np.zeros((1, 1, inputs))
    )
    own = CompiledRule(agent.function, parameters, inputs, hidden, t.projection, t.cross_block)
    net, memory = new_block(agent, spaces, 8), aligned_zeros(own.rows, 8)
    install(net, 5, agent, spaces)
    set_weights(net, 5, t.theta)
    first = own.rows - np.size(states)
    memory[:, 5] = own.memory(parameters)
    memory[first:, 5] = np.ravel(states)
    net.x[:, 5], net.next_x[:, 5] = t.x, next_x
    net.z[:, 5], net.next_z[:, 5] = t.phi[-hidden - 1 : -1], t.next_phi[-hidden - 1 : -1]
    net.delta[5], net.discount[5], net.learning[5], net.tracing[5] = t.delta, t.discount, 1, 1
    net.count[5] = t.count
    (own.measure(terms) if terms else own.update)(net, memory)
    if terms:
        return net.totals[:, 5]
    return np.append(weights_of(net, 5), memory[first:, 5]).reshape(-1, len(t.theta))


def q_value(theta, x):
    z = np.tanh(theta[IS_HIDDEN].reshape(HIDDEN, -1) @ x)
    return np.append(z, x[-1]) @ theta[~IS_HIDDEN]


def differences(function, theta, step):
    shifts = step * np.eye(SIZE)
    return np.array([function(theta + e) - function(theta - e) for e in shifts]) / (2 * step)


def terms_by_finite_differences(theta, x, next_x, g, projection, kept):
    """Section III.A in matrix form, with no derivative taken by hand."""

    def gradient(at, inputs=x):
        return differences(lambda t: q_value(t, inputs), at, 1e-4)

    delta = REWARD + DISCOUNT * q_value(theta, next_x) - q_value(theta, x)
    phi, next_phi = gradient(theta), gradient(theta, next_x)
    hessian = kept * differences(gradient, theta, 1e-4)
    span = {"unit": UNIT, "layer": IS_HIDDEN, "global": np.zeros(SIZE)}[projection]
    estimate = np.equal.outer(span, span) @ (phi * g)
    return delta, estimate, phi, DISCOUNT * next_phi * estimate, (delta - estimate) * (hessian @ g)


@pytest.mark.parametrize(("rule", "projection", "cross_block", "bias"), CASES)
def test_every_variant_and_the_traced_terms_match_finite_differences(
    rule, projection, cross_block, bias
):
    theta, x, next_x, g = example(0, bias)
    kept = cross_block | np.equal.outer(IS_HIDDEN, IS_HIDDEN)
    kept = np.eye(SIZE) if rule == "diagonal_h" else kept
    delta, estimate, phi, correction, h = terms_by_finite_differences(
        theta, x, next_x, g, projection, kept
    )
    alpha, beta, factor = (
        np.where(IS_HIDDEN, *pair[:2]) for pair in (*RATES.values(), VARIANTS[rule])
    )
    step = alpha * (delta * phi - factor * correction - VARIANTS[rule][2] * h)
    expected = theta + step, g + beta * (delta - estimate) * phi
    reading = {"projection": projection, "cross_block": cross_block}
    t = Transition.of(theta, HIDDEN, x, REWARD, DISCOUNT, next_x, **reading)
    np.testing.assert_allclose(at_a_prompt(rule, RATES, t, g), expected, atol=1e-6)
    np.testing.assert_allclose(compiled(rule, RATES, t, next_x, g), expected, atol=1e-6)
    if rule != "greedy_gq":
        return
    sizes = {
        "td_error": delta,
        "td_estimate": estimate[-1],
        "hidden_td": delta * phi[IS_HIDDEN],
        "hidden_correction": (correction + h)[IS_HIDDEN],
        "hidden_h": h[IS_HIDDEN],
        "output_td": delta * phi[~IS_HIDDEN],
        "output_correction": (correction + h)[~IS_HIDDEN],
    }
    traced = dict(zip(TERMS, compiled(rule, RATES, t, next_x, g, terms=list(TERMS)), strict=True))
    for name, term in sizes.items():
        assert traced[name] == pytest.approx(np.linalg.norm(term), abs=1e-5), name
        assert traced[name] == pytest.approx(term_sizes(t, g, *terms(t, g)[:3])[name]), name


def test_maeis_form_descends_the_projected_bellman_error():
    """With g at g*, the mean update is −½∇J (section II), which fixes the sign of every term."""
    rng = np.random.default_rng(1)
    theta, samples = 2 * example(1)[0], 2 * rng.normal(size=(160, 2, INPUTS + 1))
    samples[..., -1] = 1

    def moments(at):
        shifted = at + 1e-20j * np.eye(SIZE)  # complex steps, exact enough to difference again
        phi = np.array([[q_value(t, x).imag / 1e-20 for t in shifted] for x, _ in samples])
        delta = [REWARD + DISCOUNT * q_value(at, y) - q_value(at, x) for x, y in samples]
        pull = phi.T @ delta / len(samples)
        return pull, np.linalg.solve(phi.T @ phi / len(samples), pull)

    g, total = moments(theta)[1], np.zeros(SIZE)
    for x, next_x in samples:
        t = Transition.of(
            theta, HIDDEN, x, REWARD, DISCOUNT, next_x, projection="global", cross_block=True
        )
        total += at_a_prompt("greedy_gq", {"alpha": 1, "beta": 0}, t, g)[0] - theta
    for direction in rng.normal(size=(3, SIZE)):
        ahead, behind = (np.dot(*moments(theta + step * direction)) for step in (1e-6, -1e-6))
        slope = (ahead - behind) / 2e-6
        assert total @ direction / len(samples) == pytest.approx(-slope / 2, rel=1e-4)


def test_one_step_worked_out_by_hand():
    # One input, one hidden unit, no biases. v = ln 2, w = 2, x = 1 and x′ = 2 give
    # z = 3/5 and z′ = 15/17. With γ = 0.85: δ = 0.7 + 1.5 − 1.2 = 1, φ_v = 2(16/25) = 1.28,
    # γφ′_v = 0.85 · 2 · (64/289) · 2 = 64/85. With g_v = 0.5 and g_w = 0.25: φ_v g_v = 0.64,
    # φ_w g_w = 0.15, and h = (1 − 0.64)(−2 · 0.6 · 0.5 · 1.28) = −0.27648.
    theta, g, next_x = np.array([np.log(2), 0, 2, 0]), np.array([0.5, 0, 0.25, 0]), np.array([2, 0])
    t = Transition.of(theta, 1, np.array([1, 0]), REWARD, 0.85, next_x)
    v = np.log(2) + 0.1 * (1.28 - 64 / 85 * 0.64 + 0.27648)
    found = compiled("greedy_gq", {"alpha": (0.1, 0.2), "beta": (0.5, 0.4)}, t, next_x, g)
    np.testing.assert_allclose(found, [[v, 0, 2.0975, 0], [0.7304, 0, 0.454, 0]], rtol=1e-13)


def test_td_is_greedy_gq_while_g_is_zero():
    theta, x, next_x, g = example(2)
    t = Transition.of(theta, HIDDEN, x, REWARD, DISCOUNT, next_x)
    delta, _, phi, _, _ = terms_by_finite_differences(theta, x, next_x, g, "unit", 1)
    [td] = compiled("td", {"alpha": 0.1}, t, next_x)
    np.testing.assert_allclose(td, theta + 0.1 * delta * phi, atol=1e-8)
    still = compiled("greedy_gq", {"alpha": 0.1, "beta": 0.0}, t, next_x, 0 * g)
    np.testing.assert_allclose(still, [td, 0 * g], atol=1e-15)


def test_saturation_is_the_share_of_units_near_one():
    theta, (_, x, next_x, _) = np.zeros(SIZE), example(0)
    theta[INPUTS : HIDDEN * (INPUTS + 1) : INPUTS + 1] = [3.0, -3.0, 2.6, 9.0]  # tanh 2.65 ≈ 0.99
    t = Transition.of(theta, HIDDEN, x, REWARD, DISCOUNT, next_x)
    assert compiled("td", {"alpha": 0.1}, t, next_x, terms=["saturation"])[0] == 0.75


def test_fan_in_weights_are_scaled_layer_by_layer():
    weights = abs(initial_weights(np.random.default_rng(0), 3, 399, 1.0, fan_in=True))
    assert 0.49 < weights[:-400].max() <= 1 / 2
    assert 0.049 < weights[-400:].max() <= 1 / 20
    weights = abs(initial_weights(np.random.default_rng(0), 3, 399, (4, 3), (True, False)))
    assert 1.9 < weights[:-400].max() <= 2 < 2.9 < weights[-400:].max() <= 3


def everything(t, a, b, *, rate):
    """Nested inner products, each form of the Hessian, and most of what numpy offers."""
    a = a + 0
    a += np.where((t.phi > 0) & ~(b < 0.2) | (t.delta == 9), np.exp(-b), np.log(1 + b**2))
    inner = t.dot(t.dot(a, t.phi, "unit") * b + t.next_phi, a - t.theta, "layer")
    curved = sum(t.hessian_times(a * t.dot(a, b, "global"), f) for f in ("exact", "diagonal"))
    bounded = np.clip(curved, -0.3, None) + np.minimum(np.tanh(inner), np.maximum(a, t.z))
    waves = np.sin(a) * np.cos(t.phi) / np.sqrt(abs(b) + 1) + 0.9**t.count * np.sign(-b)
    step = rate * bounded / (1 + t.dot(t.phi, t.phi)) + waves / t.dot(1.0, 1.0, "unit")
    return step, a, np.zeros_like(b) + (b > 0) * np.square(t.phi - 2 * t.next_phi) * t.output


@pytest.mark.parametrize("inputs", [INPUTS, 42])  # a long sum is split into four
def test_a_users_rule_gives_the_same_compiled_as_at_a_prompt(inputs):
    theta, x, next_x, *states = example(4, inputs=inputs, states=2)
    t, rates = Transition.of(theta, HIDDEN, x, REWARD, DISCOUNT, next_x, count=3), {"rate": (2, 3)}
    expected = at_a_prompt(everything, rates, t, *states)
    np.testing.assert_allclose(
        compiled(everything, rates, t, next_x, *states), expected, atol=1e-12
    )


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        (lambda t: t.phi if t.delta > 0 else 0, "np.where"),
        (lambda t: math.sqrt(t.delta), "numpy's functions"),
        (lambda t: np.cumsum(t.phi), "np.cumsum cannot"),
        (lambda t: t.phi @ t.phi, "t.dot"),
        (lambda t: t.phi * np.ones(3), "computes with numbers"),
        (lambda t: t.reward, "reward"),
    ],
)
def test_what_cannot_be_compiled_names_the_users_line(rule, advice):
    place = re.escape(f"{__file__}:{rule.__code__.co_firstlineno}")
    with pytest.raises(UserError, match=f"^{place}: .*{advice}"):
        CompiledRule(rule, {}, INPUTS, HIDDEN, "unit", False)


def test_a_rule_must_return_its_state():
    with pytest.raises(UserError, match="after a \\*"):
        CompiledRule(lambda t, alpha: alpha * t.phi, {}, INPUTS, HIDDEN, "unit", False)
