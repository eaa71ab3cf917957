"""The policy-evaluation experiments: their batches, their labels and their independence."""

from importlib import import_module

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from neuraltd.config.nested import merged
from neuraltd.core.environments import mountain_car as car
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import td_errors
from neuraltd.experiments.convergence.timing import measure
from neuraltd.experiments.off_policy_diagnosis import table
from neuraltd.experiments.off_policy_diagnosis.run import expected_batch
from neuraltd.seeds import Purpose, Seeds

EXPERIMENTS = [
    "baird",
    "baird_diagnosis",
    "convergence",
    "generalisation",
    "off_policy",
    "off_policy_diagnosis",
]
SEEDS = Seeds(7, range(2))


def module(name):
    return import_module(f"neuraltd.experiments.{name}.run")


@pytest.fixture
def small(committed):
    def settings(name, **changes):
        probe = merged(committed[name], module(name).PROBE)
        return module(name).Settings(**merged(probe, changes))

    return settings


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_seed_is_the_same_alone_and_in_a_batch(small, name):
    run = module(name).run
    together, alone = run(small(name), SEEDS), run(small(name), Seeds(7, range(1, 2)))
    xr.testing.assert_identical(together.sel(seed=[1]), alone)
    assert not together.diverged.any()
    assert not np.allclose(*together.final_weights.fillna(0))


def test_a_diverging_neighbour_is_recorded_and_changes_nothing(small):
    run = module("convergence").run
    both = run(small("convergence", steps=[1000, 0.01], iterations=60), SEEDS)
    xr.testing.assert_identical(
        both.sel(step=[0.01]), run(small("convergence", steps=[0.01], iterations=60), SEEDS)
    )
    lost = both.sel({"step": 1000, "method": "gradient_semi"}).isel(iteration=-1)
    assert lost.diverged.all()
    assert lost.loss.isnull().all()
    assert lost.error.isnull().all()


def test_the_off_policy_loss_is_equation_3_with_importance_weights(small):
    settings = small("off_policy")
    data = module("off_policy").run(settings, SEEDS)
    run = data.sel({"seed": 1, "source": "uniform", "method": "newton_full"})
    steps = car.uniform_steps(SEEDS.rng(1, Purpose.DATA), settings.transitions, 0.4)

    def value(states):
        inputs = (states - [-0.35, 0]) / [0.85, 0.07]
        return Network((2, 10, 10, 1)).values(run.final_weights.values, inputs)

    targets = np.where(steps.terminal, 0, -1 + 0.99 * value(steps.next_states))
    ratios = np.where(steps.actions == np.where(steps.states[:, 1] < 0, 0, 2), 2, 1 / 3)
    assert steps.terminal.any()
    assert_allclose(run.loss[-1], np.mean(ratios * (value(steps.states) - targets) ** 2) / 2)
    corner = np.array([[run.position[0], run.velocity[-1]]])
    assert_allclose(run.surface.isel(position=0, velocity=-1), value(corner)[0])


def test_z_is_measured_on_unseen_steps_as_a_mean_or_a_sum(small):
    settings, run = small("generalisation"), module("generalisation").run
    means, sums = run(settings, SEEDS), run(small("generalisation", score="sum"), SEEDS)
    assert_allclose(sums.score, settings.test_transitions * means.score)
    cell = means.sel(seed=0, depth=1, width=5, sample_size=30)
    unseen = car.roll_out(SEEDS.rng(0, Purpose.EVALUATION), settings.test_transitions, 1.0)
    weights = cell.final_weights.dropna("weight").values
    errors = td_errors(Network((2, 5, 1)), weights, settings.batch_of(unseen))
    assert_allclose(cell.score, np.mean(errors**2))


def test_the_expected_residual_is_the_mean_td_error_under_the_target_policy(small):
    settings, rng = small("off_policy_diagnosis"), np.random.default_rng(0)
    network = settings.value_network()
    weights, states = network.initial_weights(rng, 1.0), car.uniform_steps(rng, 500, 1.0).states
    each = [td_errors(network, weights, settings.batch_of(s)) for s in car.every_action(states)]
    expected = td_errors(network, weights, expected_batch(settings, states))
    assert_allclose(expected, np.array([0.8, 0.1, 0.1]) @ each, atol=1e-12)


def test_each_table_solves_its_objective():
    rng, points, chances = np.random.default_rng(1), 5, np.array([0.8, 0.1, 0.1])
    states = car.uniform_steps(rng, 2000, 1.0).states
    actions, sides = car.every_action(states), np.linspace(car.LOW, car.HIGH, points).T

    def value(entries, at):
        inside = np.clip(at, car.LOW, car.HIGH)
        return RegularGridInterpolator(sides, entries.reshape(points, points))(inside)

    def errors(entries):
        targets = [s.rewards + 0.99 * ~s.terminal * value(entries, s.next_states) for s in actions]
        return value(entries, states) - np.array(targets)

    conditions = {
        "sampled_loss": lambda v, d: chances @ (errors(v + d) ** 2 - errors(v - d) ** 2),
        "expected_residual": lambda v, d: (
            (chances @ errors(v + d)) ** 2 - (chances @ errors(v - d)) ** 2
        ),
        "fixed_point": lambda v, d: value(d, states) * (chances @ errors(v)),
    }
    direction = rng.normal(size=points**2)
    for solved, entries in table.solutions(states, 0.8, 0.99, points).items():
        for name, condition in conditions.items():
            assert (abs(condition(entries, direction).sum()) < 1e-5) == (name == solved)


def test_the_timing_reports_the_ratio_of_its_two_times(small):
    gradient, newton, ratio, in_paper = measure(small("convergence", hidden=[2])).values()
    assert ratio == pytest.approx(newton / gradient)
    assert in_paper == pytest.approx(1.6, abs=0.02)
