"""The two-state model and its training loop, against a plain transcription of the paper."""

import os
import pickle
import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest

from neuraltd.core.environments.two_state import step
from neuraltd.engine.greedy_gq import Rule
from neuraltd.seeds import Purpose, Seeds
from neuraltd.tasks.two_state_training import Agent, Training, train

SEEDS = Seeds(1000, range(1))
SHORT = Training(episodes=6, steps=12, discount=0.9, hidden=20, final_exploration=0.05)
NETWORK = Agent(Rule(0.02, 0.01, 0.2, 0.03), initial_weights=0.5)
LINEAR = replace(NETWORK, model="linear")
TABULAR = Agent(replace(NETWORK.rule, biases=False), 0.5, "tabular")
EXPLODING = Agent(Rule(1.0, 1.0, 1.0, 100.0), 0.5)
MODEL = {(1, 1): (2, 2), (1, 2): (1, 1), (2, 1): (1, 1), (2, 2): (2, 2)}  # Fig. 2
CODES = {"one_two": (1, 2), "zero_one": (0, 1), "plus_minus": (-1, 1)}


def test_the_model_is_the_papers():
    assert {pair: step(*pair) for pair in MODEL} == MODEL


class PlainAgent:
    """Algorithm 1 as printed, for one run, in matrices."""

    def __init__(self, agent, hidden):
        self.agent, self.rule = agent, agent.rule
        rng, scale = SEEDS.rng(0, Purpose.WEIGHTS), agent.initial_weights
        self.v = rng.uniform(-scale, scale, (hidden if agent.model == "network" else 0, 3))
        self.w = rng.uniform(-scale, scale, len(self.v) + 1 if len(self.v) else 5)
        self.g_v, self.g_w = 0 * self.v, 0 * self.w

    def layers(self, s, a):
        code, bias = CODES[self.agent.coding], self.rule.biases
        x = np.array([code[s - 1], code[a - 1], bias], dtype=float)
        features = {
            "network": np.tanh(self.v @ x),
            "linear": [x[0], x[1], 0, 0],
            "tabular": [(s, a) == pair for pair in MODEL],
        }[self.agent.model]
        z = np.append(features, bias).astype(float)
        return x, z, np.outer((self.w * (1 - z**2))[: len(self.v)], x)

    def values(self, s):
        return np.array([self.layers(s, a)[1] @ self.w for a in (1, 2)])

    def learn(self, s, a, target, next_s, next_a, gamma):
        (x, z, phi), (_, next_z, next_phi) = self.layers(s, a), self.layers(next_s, next_a)
        delta = target - z @ self.w
        e_v, e_w = (phi * self.g_v).sum(axis=1, keepdims=True), z @ self.g_w
        h = (delta - e_v) * -2 * (z[: len(self.v)] * (self.g_v @ x))[:, None] * phi
        self.v += self.rule.alpha_v * (delta * phi - gamma * next_phi * e_v - h)
        self.w += self.rule.alpha_w * (delta * z - gamma * next_z * e_w)
        self.g_v += self.rule.beta_v * (delta - e_v) * phi
        self.g_w += self.rule.beta_w * (delta - e_w) * z


def select(values, exploration, level, u):
    if exploration == "softmax":
        return 1 + int(u >= 1 / (1 + np.exp((values[1] - values[0]) / level)))
    if exploration == "epsilon_greedy" and u < level:
        return 1 + int(u >= level / 2)
    return 1 + int(values.argmax())


def plain_run(agent, training):
    learner, returns = PlainAgent(agent, training.hidden), np.zeros(training.episodes)
    draws = SEEDS.rng(0, Purpose.EXPLORATION).random((training.episodes, training.steps + 2))
    for episode, (first, *uniforms, start) in enumerate(draws):
        how = training.exploration, training.final_exploration ** (episode / training.episodes)
        s = {"random": 2 if start < 0.5 else 1, "state_1": 1, "state_2": 2}[training.start]
        a, waiting = select(learner.values(s), *how, first), []
        for u in uniforms:
            next_s, reward = MODEL[s, a]
            values = learner.values(next_s)
            taken = select(values, *how, u)
            next_a = taken if training.next_action == "taken" else 1 + int(values.argmax())
            waiting.append((s, a, reward + training.discount * values.max(), next_s, next_a))
            if training.updates == "every_step":
                learner.learn(*waiting.pop(), training.discount)
            s, a = next_s, taken
            returns[episode] += reward
        for sample in waiting:
            learner.learn(*sample, training.discount)
    return returns, np.append(learner.v, learner.w)


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"start": "state_1"},
        {"start": "state_2"},
        {"exploration": "greedy"},
        {"exploration": "softmax"},
        {"next_action": "taken"},
        {"updates": "after_episode"},
        {"updates": "after_episode", "next_action": "taken"},
    ],
    ids=str,
)
def test_every_reading_follows_a_plain_transcription(reading):
    agents = [NETWORK, LINEAR, TABULAR, replace(NETWORK, rule=TABULAR.rule)]
    agents += [replace(agent, coding=coding) for agent in agents[:2] for coding in list(CODES)[1:]]
    training = replace(SHORT, **reading)
    runs = train(agents, training, SEEDS)
    for at, agent in enumerate(agents):
        returns, weights = plain_run(agent, training)
        np.testing.assert_array_equal(runs.returns[at, 0], returns)
        np.testing.assert_allclose(runs.weights[at, 0, : len(weights)], weights, atol=1e-10)


def test_tabular_greedy_gq_learns_the_optimal_values():
    agent = Agent(Rule(0, 0.1, 0, 0.01, biases=False), 0.1, "tabular")
    runs = train([agent], replace(SHORT, episodes=1000, steps=100, final_exploration=0.5), SEEDS)
    np.testing.assert_allclose(runs.weights[0, 0, :4], [20, 19, 19, 20], atol=1e-3)


def test_a_run_is_bit_identical_in_any_batch_and_beside_overflows():
    training = replace(SHORT, episodes=30)
    crowd = train([EXPLODING, LINEAR, NETWORK], training, Seeds(1000, range(11)), trace_every=1)
    assert crowd.diverged.tolist() == [[True] * 11, [False] * 11, [False] * 11]
    for seed in (0, 5, 10):
        for at, agent in ((1, LINEAR), (2, NETWORK)):
            alone = train([agent], training, Seeds(1000, range(seed, seed + 1)))
            np.testing.assert_array_equal(alone.weights[0, 0], crowd.weights[at, seed])
            np.testing.assert_array_equal(alone.returns[0, 0], crowd.returns[at, seed])


def test_curves_are_nan_from_an_overflow_onward():
    runs = train([EXPLODING], replace(SHORT, episodes=100, steps=2), SEEDS, trace_every=1)
    missing = np.isnan(runs.returns[0, 0])
    assert 0 < missing.argmax() == (~missing).sum()
    assert np.isnan(runs.terms[0, 0][:, missing]).all()
    assert np.isnan(runs.weights).all()


def test_the_same_source_gives_the_same_runs_uncompiled():
    maei = replace(NETWORK, rule=replace(NETWORK.rule, projection="global", cross_block=True))
    other = {"updates": "after_episode", "exploration": "softmax", "next_action": "taken"}
    calls = [
        ([NETWORK, maei, LINEAR, TABULAR], replace(SHORT, episodes=3, **reading), SEEDS, 2)
        for reading in ({}, other)
    ]
    script = (
        "import pickle, sys; from neuraltd.tasks.two_state_training import train;"
        "pickle.dump([train(*call) for call in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps(calls),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
    )
    for call, uncompiled in zip(calls, pickle.loads(output), strict=True):
        for ours, theirs in zip(astuple(train(*call)), astuple(uncompiled), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-10)
