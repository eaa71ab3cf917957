"""The Greedy-GQ update, against finite differences, hand-worked values and a known result."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from neuraltd.engine.compiled import kernel
from neuraltd.engine.greedy_gq import (
    Rule,
    configure,
    linear_agents,
    linear_update,
    network_agents,
    overflowed,
    td_error,
    update,
)
from neuraltd.engine.tanh_network import (
    dot,
    forward,
    get_weights,
    initial_weights,
    set_weights,
    weight_count,
)
from neuraltd.engine.term_sizes import TERMS, add_term_sizes

INPUTS, HIDDEN = 3, 4
SIZE = weight_count(INPUTS, HIDDEN)
UNIT = np.minimum(np.arange(SIZE) // (INPUTS + 1), HIDDEN)  # the output layer counts as one more
IS_HIDDEN = UNIT < HIDDEN
REWARD, DISCOUNT = 0.7, 0.9
BASE = Rule(alpha_v=0.3, alpha_w=0.2, beta_v=0.5, beta_w=0.4)
RULES = [
    replace(BASE, projection=projection, cross_block=cross, biases=biases)
    for projection, cross, biases in itertools.product(
        ["unit", "layer", "global"], [False, True], [True, False]
    )
] + [
    replace(BASE, cross_block=cross, **{term: factor})
    for term, factor in [("h", 0), ("h", -1), ("hidden_correction", 0), ("output_correction", 0)]
    for cross in (False, True)
]


@kernel
def learn(agents):
    q = forward(agents, agents.x, agents.z)
    next_q = forward(agents, agents.next_x, agents.next_z)
    delta = td_error(REWARD, agents.discount[:], next_q, q)
    add_term_sizes(agents, delta, agents.discount[:], agents.terms)
    update(agents, delta, agents.discount[:])


def new_agents(inputs=INPUTS, hidden=HIDDEN, lanes=8):
    return network_agents(inputs, hidden, lanes, discount=(), terms=(len(TERMS),))


def example(seed):
    """Weights, g, x and x′."""
    rng = np.random.default_rng(seed)
    return *rng.uniform(-0.8, 0.8, (2, SIZE)), *rng.normal(size=(2, INPUTS))


def load(agents, lane, rule, theta, g, x, next_x, discount=DISCOUNT):
    configure(agents, lane, rule)
    set_weights(agents, lane, theta)
    agents.g_v[..., lane] = g[: -len(agents.w)].reshape(agents.v.shape[:2])
    agents.g_w[:, lane] = g[-len(agents.w) :]
    agents.x[:-1, lane], agents.next_x[:-1, lane], agents.discount[lane] = x, next_x, discount


def g_of(agents, lane):
    return np.concatenate([agents.g_v[..., lane].ravel(), agents.g_w[:, lane]])


def q_value(theta, x, bias):
    z = np.tanh(theta[IS_HIDDEN].reshape(HIDDEN, -1) @ np.append(x, bias))
    return np.append(z, bias) @ theta[~IS_HIDDEN]


def differences(function, theta, step):
    shifts = step * np.eye(SIZE)
    return np.array([function(theta + e) - function(theta - e) for e in shifts]) / (2 * step)


def terms_by_finite_differences(rule, theta, g, x, next_x):
    """Section III.A in matrix form, with no derivative taken by hand."""

    def gradient(at, inputs=x):
        return differences(lambda t: q_value(t, inputs, rule.biases), at, 1e-4)

    delta = REWARD + DISCOUNT * q_value(theta, next_x, rule.biases) - q_value(theta, x, rule.biases)
    phi, next_phi = gradient(theta), gradient(theta, next_x)
    hessian = differences(gradient, theta, 1e-4)
    if not rule.cross_block:
        hessian *= np.equal.outer(IS_HIDDEN, IS_HIDDEN)
    span = {"unit": UNIT, "layer": IS_HIDDEN, "global": np.zeros(SIZE)}[rule.projection]
    estimate = np.equal.outer(span, span) @ (phi * g)
    kept = np.where(IS_HIDDEN, rule.hidden_correction, rule.output_correction)
    h = rule.h * (delta - estimate) * (hessian @ g)
    return delta, estimate, phi, kept * DISCOUNT * next_phi * estimate, h


@pytest.mark.parametrize("rule", RULES, ids=range(len(RULES)))
def test_every_rule_and_its_traced_terms_match_finite_differences(rule):
    theta, g, *inputs = example(0)
    agents = new_agents()
    load(agents, 5, rule, theta, g, *inputs)
    learn(agents)
    delta, estimate, phi, correction, h = terms_by_finite_differences(rule, theta, g, *inputs)
    alpha = np.where(IS_HIDDEN, rule.alpha_v, rule.alpha_w)
    beta = np.where(IS_HIDDEN, rule.beta_v, rule.beta_w)
    expected = theta + alpha * (delta * phi - correction - h)
    np.testing.assert_allclose(get_weights(agents, 5), expected, atol=1e-6)
    np.testing.assert_allclose(g_of(agents, 5), g + beta * (delta - estimate) * phi, atol=1e-6)

    sizes = {
        "td_error": delta,
        "td_estimate": estimate[-1],
        "hidden_td": delta * phi[IS_HIDDEN],
        "hidden_correction": (correction + h)[IS_HIDDEN],
        "hidden_h": h[IS_HIDDEN],
        "output_td": delta * phi[~IS_HIDDEN],
        "output_correction": (correction + h)[~IS_HIDDEN],
    }
    traced = dict(zip(TERMS, agents.terms[:, 5], strict=True))
    for name, term in sizes.items():
        assert traced[name] == pytest.approx(np.linalg.norm(term), abs=1e-5), name


def test_maeis_form_descends_the_projected_bellman_error():
    """With g at g*, the mean update is −½∇J (section II), which fixes the sign of every term."""
    rng = np.random.default_rng(1)
    theta, samples = 2 * example(1)[0], 2 * rng.normal(size=(160, 2, INPUTS))

    def moments(at):
        shifted = at + 1e-20j * np.eye(SIZE)  # complex steps, exact enough to difference again
        phi = np.array([[q_value(t, x, 1).imag / 1e-20 for t in shifted] for x, _ in samples])
        delta = [REWARD + DISCOUNT * q_value(at, y, 1) - q_value(at, x, 1) for x, y in samples]
        pull = phi.T @ delta / len(samples)
        return pull, np.linalg.solve(phi.T @ phi / len(samples), pull)

    agents, total = new_agents(), np.zeros(SIZE)
    rule, g = Rule(1, 1, projection="global", cross_block=True), moments(theta)[1]
    for x, next_x in samples:
        load(agents, 0, rule, theta, g, x, next_x)
        learn(agents)
        total += get_weights(agents, 0) - theta
    for direction in rng.normal(size=(3, SIZE)):
        ahead, behind = (np.dot(*moments(theta + step * direction)) for step in (1e-6, -1e-6))
        slope = (ahead - behind) / 2e-6
        assert total @ direction / len(samples) == pytest.approx(-slope / 2, rel=1e-4)


def test_one_step_worked_out_by_hand():
    # One input, one hidden unit, no biases, one lane. v = ln 2, w = 2, x = 1 and x′ = 2 give
    # z = 3/5 and z′ = 15/17. With γ = 0.85: δ = 0.7 + 1.5 − 1.2 = 1, φ_v = 2(16/25) = 1.28,
    # γφ′_v = 0.85 · 2 · (64/289) · 2 = 64/85. With g_v = 0.5 and g_w = 0.25: φ_v g_v = 0.64,
    # φ_w g_w = 0.15, and h = (1 − 0.64)(−2 · 0.6 · 0.5 · 1.28) = −0.27648.
    agents = new_agents(1, 1, lanes=1)
    theta, g = np.array([np.log(2), 0, 2, 0]), np.array([0.5, 0, 0.25, 0])
    load(agents, 0, Rule(0.1, 0.2, 0.5, 0.4, biases=False), theta, g, 1, 2, discount=0.85)
    learn(agents)
    v = np.log(2) + 0.1 * (1.28 - 64 / 85 * 0.64 + 0.27648)
    np.testing.assert_allclose(get_weights(agents, 0), [v, 0, 2.0975, 0], rtol=1e-13)
    np.testing.assert_allclose(g_of(agents, 0), [0.7304, 0, 0.454, 0], rtol=1e-13)


def test_without_beta_the_update_is_td_and_g_stays_zero():
    theta, _, *inputs = example(2)
    agents, rule = new_agents(), Rule(0.1, 0.1)
    load(agents, 0, rule, theta, np.zeros(SIZE), *inputs)
    learn(agents)
    delta, _, phi, _, _ = terms_by_finite_differences(rule, theta, np.zeros(SIZE), *inputs)
    np.testing.assert_allclose(get_weights(agents, 0), theta + 0.1 * delta * phi, atol=1e-8)
    assert not g_of(agents, 0).any()


def test_saturation_is_the_share_of_units_near_one():
    agents, theta = new_agents(), np.zeros(SIZE)
    theta[INPUTS : HIDDEN * (INPUTS + 1) : INPUTS + 1] = [3.0, -3.0, 2.6, 9.0]  # tanh 2.65 ≈ 0.99
    load(agents, 0, BASE, theta, *example(0)[1:])
    learn(agents)
    assert agents.terms[list(TERMS).index("saturation"), 0] == 0.75


def test_a_lane_is_unmoved_by_its_place_and_by_overflowing_neighbours():
    alone, crowded = new_agents(), new_agents()
    load(alone, 0, BASE, *example(3))
    for lane in range(8):
        load(crowded, lane, replace(RULES[lane], beta_w=1e3), *example(lane))
    load(crowded, 6, BASE, *example(3))
    for _ in range(200):
        learn(alone)
        learn(crowded)
    assert overflowed(crowded).tolist() == [lane != 6 for lane in range(8)]
    np.testing.assert_array_equal(get_weights(crowded, 6), get_weights(alone, 0))


def test_fan_in_weights_are_scaled_layer_by_layer():
    weights = abs(initial_weights(np.random.default_rng(0), 3, 399, 1.0, fan_in=True))
    assert 0.49 < weights[:-400].max() <= 1 / 2
    assert 0.049 < weights[-400:].max() <= 1 / 20


@kernel
def learn_linear(agents, features, transitions, discount):
    """Q-learning with no reward, where `features` is (state, action, feature)."""
    for state, action, next_state in transitions:
        for lane in range(len(agents.bias)):
            first = second = 0.0
            for i in range(features.shape[2]):
                first += features[next_state, 0, i] * agents.w[i, lane]
                second += features[next_state, 1, i] * agents.w[i, lane]
            for i in range(features.shape[2]):
                agents.z[i, lane] = features[state, action, i]
                agents.next_z[i, lane] = features[next_state, int(second > first), i]
        delta = td_error(0.0, discount, dot(agents.next_z, agents.w), dot(agents.z, agents.w))
        linear_update(agents, delta, discount)


def test_linear_greedy_gq_stays_bounded_on_bairds_counterexample_where_td_diverges():
    # Action 0 leads to state 6; action 1, taken six times in seven, leads to one of the others.
    features = np.zeros((7, 2, 15))
    features[:6, 0, :6], features[:6, 0, 7], features[6, 0, 6:8] = 2 * np.eye(6), 1, (1, 2)
    features[:, 1, 8:] = np.eye(7)
    states = np.random.default_rng(0).integers(7, size=50_001)
    transitions = np.column_stack([states[:-1], states[1:] != 6, states[1:]])
    agents = linear_agents(15, lanes=2)
    for lane, beta in enumerate([0.0, 0.05]):
        configure(agents, lane, Rule(0, 0.005, beta_w=beta, biases=False))
    agents.w[:15], agents.w[6] = 1, 10
    learn_linear(agents, features, transitions, 0.99)
    td, greedy_gq = np.linalg.norm(agents.w, axis=0)
    assert td > 1_000
    assert greedy_gq < 15  # the weights start at a norm of 10.7
