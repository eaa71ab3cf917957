"""The datasets of Lee & Anderson's experiments, and the branches that the quick settings take."""

import json

import numpy as np
import pytest
import xarray as xr

from neuraltd import plugins
from neuraltd.analysis.draw import draw_figure
from neuraltd.core import arm
from neuraltd.seeds import Seeds
from neuraltd.tasks.arm import turn

RULE = """
LABEL = "Damped TD"


def damped(t, *, alpha, share=0.5):
    return share * alpha * t.delta * t.phi
"""


@pytest.fixture
def trained(quick_config):
    def train(experiment, seeds=range(2), base=1000, **changes):
        module = plugins.experiment_module(experiment, "run")
        settings = module.Settings(**quick_config[experiment] | changes)
        data = module.run(settings, Seeds(base, seeds))
        return data.assign_attrs(experiment=experiment, settings=json.dumps(settings.model_dump()))

    return train


def test_the_quick_settings_take_every_branch(trained, quick_config):
    base, settings = quick_config["seed"], quick_config["octopus"]
    data = trained("octopus", range(settings["seeds"]), base, methods=["greedy_gq"])
    for kind in settings["actions"]:
        runs = data.sel(actions=kind)
        assert (runs.touched[..., :-1] == 1).any()  # with learning after it
        assert (runs.steps == settings["max_steps"]).any()
    assert data.turn.where(data.touched == 1).min() < 0 < data.turn.where(data.touched == 1).max()
    assert settings["episodes"] > 11
    diverged = trained("beta_grid", base=base).diverged
    assert 0 < diverged.sum() < diverged.size


def test_the_arms_controls_store_only_what_they_played(trained):
    data = trained("octopus", methods=["untrained", "random"], late_episodes=2)
    assert data.algorithm.values.tolist() == ["untrained"]
    for name in ("episode_return", "steps", "touched", "turn"):
        assert data[name][..., :-2].isnull().all()
        assert data[name][..., -2:].notnull().all()
        assert data[f"random_{name}"].notnull().all()
    assert len(np.unique(data.random_turn.values, axis=0)) == data.random_actions.size == 1 + 28


def test_a_diverged_run_fails_from_then_on(trained):
    data = trained("octopus", methods=["greedy_gq"], alpha=[1000, 1000], beta=[1000, 1000])
    last = data.isel(episode=-1)
    assert data.diverged.all()
    assert data.final_weights.isnull().all()
    np.testing.assert_allclose(last.episode_return, -0.3)
    assert ((last.steps == 30) & (last.touched == 0) & (last.greedy_touched == 0)).all()
    last = trained("correction_trace", beta_w=1000).isel(episode=-1)
    assert ((last.episode_return == 60) & (last.saturation == 1) & np.isinf(last.td_error)).all()


@pytest.mark.parametrize("experiment", ["two_state", "octopus"])
def test_a_run_depends_on_neither_its_batch_nor_its_companions(trained, experiment):
    together = trained(experiment, methods=["greedy_gq", "td"]).sel(algorithm=["td"], seed=[1])
    xr.testing.assert_equal(together, trained(experiment, range(1, 2), methods=["td"]))


def test_any_six_actions_may_be_named(trained):
    changes = {"methods": ["td"], "actions": ["discrete", "discrete_matched"]}
    same = trained("octopus", **changes, matched_action_set=[2, 3, 4, 5, 6, 7]).final_weights
    other = trained("octopus", **changes).final_weights
    np.testing.assert_array_equal(same[:, 0], same[:, 1])
    assert (other[:, 0] != other[:, 1]).any()


@pytest.mark.parametrize(
    "changes",
    [
        {"action_set": [0, 1, 2]},
        {"action_set": [0, 1, 2, 3, 4, 4]},
        {"action_set": [0, 1, 2, 3, 4, 8]},
        {"late_episodes": 1000},
    ],
    ids=str,
)
def test_impossible_settings_are_refused(trained, changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        trained("octopus", **changes)


@pytest.mark.parametrize(
    "reading",
    [
        {"inputs": "raw"},
        {"discount": 0.5},
        {"search_iterations": 0},
        {"search_bounds": "clipped"},
        {"search_start": "last_action"},
        {"continuous_exploration": "gaussian"},
        {"discrete_exploration": "softmax"},
        {"next_action": "taken"},
        {"updates": "after_episode"},
        {"biases": False},
        {"fan_in": True},
    ],
    ids=str,
)
def test_each_reading_of_the_arm_changes_what_is_learned(trained, reading):
    small = {"methods": ["greedy_gq"], "episodes": 4, "actions": ["continuous", "discrete"]}
    default, other = trained("octopus", **small), trained("octopus", **small | reading)
    assert np.abs(default.final_weights - other.final_weights).max() > 1e-9


@pytest.mark.parametrize("degrees", [40, -250, 500])
def test_the_turn_keeps_whole_turns(degrees):
    angles = np.radians(np.linspace(0, degrees, 50))[:, None]
    states = np.zeros((50, arm.STATE_SIZE))
    states[:, arm.UPPER :: 4] = arm.PIVOT_X + np.arange(20) * np.cos(angles)
    states[:, arm.UPPER + 1 :: 4] = np.arange(20) * np.sin(angles)
    assert turn(states, np.zeros(0))["turn"] == pytest.approx(degrees)


def test_the_diagnosis_stores_means_of_the_experiments_own_runs(trained):
    methods = ["linear_greedy_gq", "td", "greedy_gq"]
    whole = trained("two_state", methods=methods).episode_return
    thinned = trained("two_state_diagnosis").episode_return.sel(algorithm=methods)
    assert thinned.episode.values[[0, -2, -1]].tolist() == [4, 88, 90]
    np.testing.assert_allclose(thinned, whole.coarsen(episode=4, boundary="pad").mean())


@pytest.mark.parametrize("experiment", ["two_state", "octopus"])
def test_a_users_rule_runs_and_is_drawn(trained, experiment, tmp_path, monkeypatch):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/damped.py").write_text(RULE)
    monkeypatch.chdir(tmp_path)
    data = trained(experiment, methods=["td", "damped"], parameters={"damped": {"share": 1.0}})
    np.testing.assert_allclose(*data.final_weights.values, atol=1e-4)
    (legend,) = draw_figure(data).legends
    assert any(text.get_text().startswith("Damped TD") for text in legend.get_texts())
