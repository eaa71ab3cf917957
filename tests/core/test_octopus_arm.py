"""The arm against the original simulator, one step at a time, since its motion is chaotic."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.path import Path as Outline

from neuraltd.core import arm as model
from neuraltd.core.arm_physics import touches
from neuraltd.core.environments.octopus import octopus
from neuraltd.engine.environments import step_all

ACTION, STATE = slice(1, 33), slice(33, 115)


def transitions(name):
    lines = (Path(__file__).parents[1] / "data" / name).read_text().splitlines()
    rows = np.loadtxt([line for line in lines if line[0].isdigit()], delimiter=",")
    follows = np.diff(rows[:, 0]) == 1
    return rows[:-1][follows], rows[1:][follows]


def stepped(states, actions):
    states, _, touched = step_all(octopus, states, actions)
    return states, touched


def test_steps_match_the_original_simulator():
    before, after = transitions("octopus_simulator.csv")
    states, touched = stepped(before[:, STATE], after[:, ACTION])
    errors = np.abs(states - after[:, STATE]).max(axis=1)
    assert np.median(errors) < 1e-11
    assert errors.max() < 1e-7
    assert touched.sum() == 1
    np.testing.assert_array_equal(touched, after[:, -1])
    np.testing.assert_allclose(model.initial_state(), before[0, STATE], rtol=0, atol=2e-15)


def test_surface_wrap_and_clipping_match_the_peer():
    before, after = transitions("octopus_peer.csv")
    assert (model.outline(before[:, STATE])[..., 1] > model.SURFACE).any()
    assert before[:, STATE][:, 0].min() < -np.pi < np.pi < before[:, STATE][:, 0].max()
    states, _ = stepped(before[:, STATE], after[:, ACTION])
    np.testing.assert_allclose(states, after[:, STATE], rtol=0, atol=1e-7)


def test_an_arm_is_unaffected_by_its_lane_and_neighbours():
    before, after = transitions("octopus_simulator.csv")
    states, actions = before[:, STATE], after[:, ACTION]
    expected, _ = stepped(states, actions)
    spoiled = states[::-1].copy()
    spoiled[1::2] = np.nan
    found, touched = stepped(spoiled, actions[::-1])
    np.testing.assert_array_equal(found[::2], expected[::-1][::2])
    assert np.isnan(found[1::2]).all()
    assert not touched[1::2].any()


def test_plain_numpy_gives_the_same_for_one_arm_and_for_many():
    before, after = transitions("octopus_simulator.csv")
    states, rewards, touched = octopus(before[:, STATE].T.copy(), after[:, ACTION].T)
    np.testing.assert_allclose(states.T, after[:, STATE], rtol=0, atol=1e-7)
    np.testing.assert_array_equal(touched, after[:, -1])
    np.testing.assert_array_equal(rewards, np.where(after[:, -1], 10, -0.01))
    state, _, _ = octopus(before[-1, STATE].copy(), after[-1, ACTION])
    np.testing.assert_allclose(state, after[-1, STATE], rtol=0, atol=1e-7)


def test_touching_agrees_with_matplotlib():
    states = transitions("octopus_simulator.csv")[1][-8:, STATE]
    goals = np.random.default_rng(0).uniform([-1, -1], [9, 4], (500, 2))
    corners = [[i, i + 1, 20 - i, 21 - i] for i in range(model.COMPARTMENTS)]
    expected = [
        np.any([Outline(quad).contains_points(goals) for quad in outline[corners]], axis=0)
        for outline in model.outline(states)
    ]
    assert np.sum(expected) > 100
    np.testing.assert_array_equal(touches(states.T[..., None], goals.T), expected)


@pytest.mark.parametrize(
    ("action_set", "index", "entries"),
    [
        ("muscles", 0, [2, 5, 8, 11, 14]),
        ("muscles", 5, [19, 22, 25, 28, 31]),
        ("with_torques", 1, [1]),
        ("with_torques", 5, [17, 20, 23, 26, 29]),
        ([7, 0, 3, 1, 2, 6], 2, [3, 6, 9, 12, 15]),
    ],
)
def test_discrete_actions(action_set, index, entries):
    actions = model.discrete_actions(action_set)
    assert actions.shape == (6, 32)
    np.testing.assert_array_equal(actions[index], np.isin(np.arange(32), entries))
