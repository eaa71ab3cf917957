"""The experiments of Gottwald et al., run small: their data, their scores and their claims."""

from functools import cache
from importlib import import_module

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from neuraltd.analysis.claims import REPLICATES, Claim
from neuraltd.analysis.declarations import Plot, declared
from neuraltd.analysis.draw import draw_figure
from neuraltd.config.nested import merged
from neuraltd.engine.mlp import Network
from neuraltd.seeds import Purpose, Seeds
from neuraltd.tasks import car_policies as car

SEEDS = Seeds(7, range(2))
NETWORK = Network((2, 10, 10, 1))
TINY = 1e-300  # a step size that leaves every weight as it is
UNTRAINED = {
    "baird": {"step": TINY},
    "baird_diagnosis": {"step": TINY},
    "convergence": {"steps": [TINY]},
    "generalisation": {"step": TINY},
    "off_policy": {"full_step": TINY, "semi_step": TINY},
    "off_policy_diagnosis": {
        "full_step": TINY,
        "semi_step": TINY,
        "harder": {"full_step": TINY, "semi_step": TINY},
    },
    "cartpole": {"gradient_step": TINY, "newton_steps": [TINY]},
}
ERRORS = ("loss", "error", "score", "distance")


@pytest.fixture(scope="module")
def train(quick_config):
    def run(name, seeds=SEEDS, **changes):
        module = import_module(f"neuraltd.experiments.{name}.run")
        settings = module.Settings(**merged(quick_config[name], changes))
        data = module.run(settings, seeds)
        return data.assign_attrs(settings=settings.model_dump_json(), experiment=name)

    return run


@pytest.fixture(scope="module")
def untrained(train):
    return cache(lambda name: train(name, Seeds(7, range(10)), **UNTRAINED[name]))


def constant(data):
    """The runs of networks that give the best constant throughout."""
    data = data.copy(deep=True)
    for name in set(ERRORS) & set(data.data_vars):
        data[name] = 0 * data[name] + data.get(f"constant_{name}", 0.0)
    if "value" in data:
        data["value"] = 0 * data.value + data.exact_value.mean("state")
    if "reward" in data:  # equal Q-factors, so that the cart is always pushed one way
        data["reward"] = xr.full_like(data.reward, -0.67)
        data["episode_length"] = xr.full_like(data.reward, 9.4)
    return data


def diverged(data):
    """The same runs, had each diverged at its first step."""
    data = data.copy(deep=True)
    started = data.iteration > 0 if "iteration" in data.coords else True
    for name, variable in data.data_vars.items():
        if name in ERRORS:
            data[name] = xr.where(started, variable + np.inf, variable)
        elif name in ("value", "surface", "curvature"):
            data[name] = variable * np.nan
        elif name in ("reward", "episode_length"):
            data[name] = variable.where(data.sweep == 0, data.worst_reward * (name == "reward"))
        elif name.endswith("diverged"):
            data[name] = variable | True
    return data


@pytest.mark.parametrize("spoil", [xr.Dataset.copy, constant, diverged])
@pytest.mark.parametrize("name", UNTRAINED)
def test_no_claim_holds_for_untrained_constant_or_diverged_networks(untrained, name, spoil):
    data = spoil(untrained(name))
    claims = declared(name, Claim)
    claims.pop("sampled_loss_is_biased", None)  # it compares two exact solutions, and no learner
    for key, claim in claims.items():
        judged = [estimate for estimate in claim.estimates(data) if not estimate.control]
        assert judged, key
        assert REPLICATES not in map(claim.threshold.verdict, judged), key


@pytest.mark.parametrize("name", UNTRAINED)
def test_figures_are_drawn_when_every_run_has_diverged(untrained, name):
    data = diverged(untrained(name))
    for key, plot in declared(name, Plot).items():
        assert draw_figure(data, key).axes
        assert not plot.concludes or plot.concludes(data).endswith(".")


@pytest.mark.parametrize("name", UNTRAINED)
def test_a_run_is_the_same_alone_and_among_other_seeds_and_methods(train, name):
    together = train(name).sel(seed=[1])
    methods = {"methods": ["newton_full"]} if "algorithm" in together.dims else {}
    alone = train(name, Seeds(7, range(1, 2)), **methods)
    xr.testing.assert_equal(together.sel(algorithm=["newton_full"]) if methods else together, alone)
    assert together.kind == "value_networks"
    assert together.diverged.dtype == bool


def test_a_diverged_run_stores_infinite_errors_and_no_weights(train):
    data = train("convergence", methods=["gradient_semi"], steps=[1000, 0.01])
    lost, kept = (data.sel(step=step).isel(iteration=-1) for step in (1000, 0.01))
    assert lost.diverged.all()
    assert not kept.diverged.any()
    assert np.isposinf([lost.loss, lost.error]).all()
    assert lost.final_weights.isnull().all()


@pytest.mark.parametrize("goal", ["restart", "terminal"])
def test_the_off_policy_loss_is_equation_3_with_importance_weights(train, goal):
    changes = {"fresh_data": False, "transitions": 300, "scale_inputs": True, "goal": goal}
    data = train("off_policy", methods=["gradient_full"], sources=["uniform"], **changes)
    run = data.sel(seed=1).squeeze()
    steps = car.uniform_steps(SEEDS.rng(1, Purpose.DATA), 300, 0.4)

    def value(states):
        return NETWORK.values(run.final_weights.values, (states - [-0.35, 0]) / [0.85, 0.07])

    after = 0.9 * value(steps.next_states)
    targets = np.where(steps.reached, after * (goal == "restart"), after - 1)
    ratios = np.where(steps.actions == np.sign(steps.states[:, 1]), 2, 1 / 3)
    assert steps.reached.any()
    assert_allclose(run.loss[-1], np.mean(ratios * (value(steps.states) - targets) ** 2) / 2)
    assert_allclose(run.surface.isel(position=0, velocity=-1), value(np.array([[-1.2, 0.07]]))[0])
    errors = (run.surface - run.true_surface).values
    assert_allclose(run.error.sel(test="uniform")[-1], np.sqrt(np.mean(errors**2)))
    assert_allclose(run.constant_error.sel(test="uniform"), run.true_surface.std())


def test_each_off_policy_iteration_learns_from_the_next_ten_steps(train):
    data = train("off_policy", methods=["gradient_semi"], sources=["roll_outs"])
    weights = SEEDS.rng(0, Purpose.WEIGHTS).normal(size=NETWORK.n_weights)
    steps = car.roll_out(SEEDS.rng(0, Purpose.DATA), 2000, 0.4)
    ratios = np.where(steps.actions == np.where(steps.states[:, 1] > 0, 1, -1), 2, 1 / 3)
    for rows in np.arange(2000).reshape(-1, 10):
        targets = steps.rewards[rows] + 0.9 * NETWORK.values(weights, steps.next_states[rows])
        errors = ratios[rows] * (NETWORK.values(weights, steps.states[rows]) - targets)
        weights = weights - 0.01 * errors @ NETWORK.jacobian(weights, steps.states[rows]) / 10
    assert_allclose(data.final_weights.sel(seed=0).squeeze(), weights, rtol=1e-8)


def test_z_is_measured_on_unseen_steps_as_a_sum_or_a_mean(train):
    sums, means = train("generalisation"), train("generalisation", score="mean")
    assert_allclose(sums.score, 300 * means.score)
    cell = sums.sel(seed=0, depth=1, width=5, sample_size=200)
    unseen = car.roll_out(SEEDS.rng(0, Purpose.EVALUATION), 300, 1.0)
    weights = cell.final_weights.dropna("weight").values
    here, there = (
        Network((2, 5, 1), "softplus").values(weights, s)
        for s in (unseen.states, unseen.next_states)
    )
    assert_allclose(cell.score, np.sum((here - unseen.rewards - 0.9 * there) ** 2))
    assert_allclose(cell.constant_score, 300 * unseen.rewards.var())


def test_the_diagnosis_changes_each_problem_and_repeats_no_run_of_its_experiment(train):
    weights = train("off_policy_diagnosis", methods=["newton_full"]).final_weights
    theirs = train("off_policy", methods=["newton_full"], behaviour=0.7).final_weights
    flat = np.concatenate([w.values.reshape(-1, NETWORK.n_weights) for w in (weights, theirs)])
    flat = flat[np.isfinite(flat).all(axis=1)]
    assert len(np.unique(flat, axis=0)) == len(flat) > 12


def test_the_quick_settings_meet_a_goal_and_a_divergence(train):
    assert (train("off_policy_diagnosis").goals > 0).all()
    lost = train("convergence", Seeds(7, range(10))).diverged
    assert 0 < lost.sum() < lost.size
