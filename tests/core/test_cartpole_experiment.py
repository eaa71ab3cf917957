"""The cartpole experiment's grid and worst score, and its claims on rewards chosen by hand."""

from itertools import product

import numpy as np
import pytest
import xarray as xr

from neuraltd.core.environments.cartpole import cartpole
from neuraltd.engine.environments import step_all
from neuraltd.experiments.cartpole import analysis
from neuraltd.experiments.cartpole.run import Settings, run
from neuraltd.seeds import Seeds
from neuraltd.tasks.cartpole import QUICKEST_FALL

# Late rewards, as [T = 50, 300, 500] × [i = 5, 25]. Every run starts from −0.5.
REWARDS = {
    "gradient_full": [[-0.3, -0.2], [-0.3, -0.2], [-0.3, -0.2]],
    "gradient_semi": [[-0.2, -0.1], [-0.2, -0.1], [-0.2, -0.1]],
    "newton_full": [[-0.1, -0.3], [-0.04, -0.03], [-0.01, -0.01]],
    "newton_semi": [[-0.6, -0.8], [-0.1, -0.1], [-0.1, -0.1]],
}


@pytest.fixture(scope="module")
def runs(quick_config):
    settings = Settings(**quick_config["cartpole"])
    return run(settings, Seeds(1000, range(2))).assign_attrs(settings=settings.model_dump_json())


def made_up_runs():
    coords = {"algorithm": list(REWARDS), "samples": [50, 300, 500], "iterations": [5, 25]}
    late = xr.DataArray(np.array(list(REWARDS.values())), coords)
    late = late.expand_dims(seed=range(10), discount=[0.9], newton_step=[0.01])
    rewards = late.where(xr.DataArray(np.arange(11) > 8, {"sweep": range(11)}), -0.5)
    lengths = 300 * (1 + rewards)
    data = xr.Dataset({"reward": rewards, "episode_length": lengths, "diverged": late > 0})
    data.attrs["settings"] = '{"horizon": 300}'
    return data.isel(samples=[1, 2, 0])  # the config may list values in any order


def test_no_run_is_stored_twice_and_only_what_was_not_run_is_nan(runs):
    weights = runs.final_weights.values.reshape(-1, runs.sizes["weight"])
    weights = weights[np.isfinite(weights).all(axis=1)]
    not_run = runs.algorithm.str.startswith("gradient") & (runs.newton_step != 0.01)
    trained = runs.diverged.size * 3 // 4
    assert len(np.unique(weights, axis=0)) == len(weights) == trained - runs.diverged.sum()
    assert (runs.reward.isnull() == not_run).all()
    assert (runs.episode_length.isnull() == not_run).all()


def test_a_diverged_run_stores_the_worst_scores(runs):
    last, lost = runs.isel(sweep=-1), runs.diverged
    assert lost.any()
    worst = -sum(0.9 ** (step - 1) for step in range(8, 61, 8))
    np.testing.assert_allclose(last.reward.values[lost.values], worst)
    assert (last.episode_length.values[lost.values] == 0).all()
    assert runs.reward.min() >= worst - 1e-12


def test_no_actions_topple_the_pole_before_the_quickest_fall():
    corners = np.array(list(product((-0.05, 0.05), repeat=4)))
    states, steps, fell = corners, 0, False
    while not fell:
        pushes = np.repeat([[-1.0], [1.0]], len(states), axis=0)
        states, _, ended = step_all(cartpole, np.tile(states, (2, 1)), pushes)
        steps, fell = steps + 1, ended.any()
    assert steps == QUICKEST_FALL


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newton_needs_fewer_steps", -0.05 + 0.2),
        ("few_samples_hurt_newton", (0.075 + 0.28) / 2),
        ("more_steps_hurt_more", 0.28 - 0.075),
        ("first_order_stays_steady", 1),
        ("semi_gradient_copes_with_few_samples", 0.3 / 0.5),
        ("newton_recovers", 0.49 / 0.5),
        ("newton_collapses_without_target", 2 / 6),
    ],
)
def test_claims_measure_what_they_say(name, expected):
    claim = getattr(analysis, name)
    reward, length = claim.estimates(made_up_runs())
    assert [reward.value, length.value] == pytest.approx([expected, expected])
    assert (reward.control, length.control) == (False, True)
    assert claim.verdict([reward, length]) == "replicates"


def test_learning_is_not_steady_if_many_runs_diverge():
    data = made_up_runs()
    data["diverged"] = data.diverged | (data.seed < 4)
    estimate = analysis.first_order_stays_steady.estimates(data)[0]
    assert (estimate.value, estimate.diverged, estimate.runs) == (pytest.approx(0.6), 8, 20)


def test_gradient_runs_are_compared_with_every_newton_step(runs):
    estimates = analysis.newton_needs_fewer_steps.estimates(runs)
    assert len(estimates) == 4
    assert np.isfinite([estimate.value for estimate in estimates]).all()
