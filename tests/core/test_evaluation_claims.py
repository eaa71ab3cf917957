"""The statistics behind the policy-evaluation claims, on made-up runs with known answers."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from neuraltd.analysis import evaluation as td
from neuraltd.analysis.claims import FAILS, REPLICATES
from neuraltd.experiments.baird import analysis as baird
from neuraltd.experiments.baird_diagnosis import analysis as baird_diagnosis
from neuraltd.experiments.convergence import analysis as convergence
from neuraltd.experiments.generalisation import analysis as generalisation
from neuraltd.experiments.off_policy import analysis as off_policy
from neuraltd.experiments.off_policy_diagnosis import analysis as off_policy_diagnosis

METHODS = ["gradient_full", "gradient_semi", "newton_full", "newton_semi"]
LINEAR = np.r_[0.25 ** np.arange(39), 0.0]
QUADRATIC = np.r_[0.5 ** (2.0 ** np.arange(7)), np.zeros(33)]


def runs(coords, settings=None, **variables):
    """Ten equal seeds."""
    data = xr.Dataset(variables, coords, {"settings": json.dumps(settings)})
    return data.expand_dims(seed=range(10)).copy(deep=True)


def judged(claim, data):
    estimates = claim.estimates(data)
    return claim.verdict(estimates), pytest.approx([e.value for e in estimates], abs=1e-9)


def test_order_and_factor_of_known_sequences():
    assert_allclose([td.order(LINEAR), td.factor(LINEAR), td.order(QUADRATIC)], [1, 0.25, 2])


def test_the_order_ignores_round_off_and_an_unfinished_approach():
    noise = 1e-7 * np.random.default_rng(0).uniform(0.5, 1.5, 40)
    noisy = np.r_[(LINEAR + noise)[:-1], 0]
    assert td.order(noisy) == pytest.approx(1, abs=0.01)
    slow = 0.995 ** np.arange(1001)
    assert td.order(slow - slow[-1]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("distances", [[3, 1, 2, 1, 3, 2, 0], [np.nan] * 7, [1, 0]])
def test_a_run_without_a_limit_has_no_order(distances):
    assert np.isnan(td.order(np.array(distances, float)))


def test_the_papers_regulariser_decides_on_baird():
    grid = ("loss", "regulariser")
    data = runs(
        {"loss": ["sampled"], "regulariser": [0, 1e-5], "exact_value": ("state", [50, 100])},
        distance=((*grid, "iteration"), [[QUADRATIC, LINEAR]]),
        value=((*grid, "state"), [[[60, 100], [50.1, 100]]]),
        diverged=(grid, [[False, False]]),
    )
    assert judged(baird.converges_quadratically, data) == (FAILS, [1, 2])
    assert judged(baird.limit_is_true_value, data) == (REPLICATES, [-3, -1])


def test_bairds_diagnosis():
    def by_size(values):
        return ("sample_size", "state"), [[9.0], [values]]

    data = runs(
        {"regulariser": [1e-5], "sample_size": [10, 99], "exact_value": ("state", [0.0])},
        {"step": 1, "regulariser": 1e-5},
        distance=(("regulariser", "iteration"), [LINEAR]),
        curvature=("regulariser", [4e-5]),  # predicts 1/5, and LINEAR has 1/4
        diverged=("regulariser", [False]),
        value=by_size(1.25),
        minimiser=by_size(1.0),
        fixed_point=by_size(-0.1),
        limit_diverged=("sample_size", [False, False]),
    )
    assert judged(baird_diagnosis.regulariser_sets_rate, data) == (FAILS, [0.25])
    assert judged(baird_diagnosis.limit_minimises_sampled_loss, data) == (FAILS, [0.2])
    assert judged(baird_diagnosis.sampled_loss_is_biased, data) == (REPLICATES, [1])


def test_each_method_gets_its_best_step_and_a_diverged_run_ranks_last():
    finals = np.array([[1, 1], [np.nan, 0.1], [0.001, 5], [np.nan, np.nan]])
    curves = ("method", "step", "iteration"), np.stack([np.ones((4, 2)), finals], axis=-1)
    lost = ("method", "step"), np.isnan(finals)
    data = runs({"method": METHODS}, loss=curves, error=curves, diverged=lost)
    assert judged(convergence.newton_full_ends_lowest, data) == (REPLICATES, [-2, -2])
    data["loss"] = data.loss.where(data.method != "newton_full")
    assert judged(convergence.newton_full_ends_lowest, data)[0] == FAILS


def test_samples_needed_interpolates_the_first_crossing():
    scores = np.array([[1, 0, -2, 0], [-1, 0, 0, 0], [1, 0, 0, -0.9], [100, 0, 0, -1]], float)
    needed = generalisation.samples_needed(scores, np.array([16, 64, 256, 1024]))
    assert_allclose(needed, [7, 4, np.inf, 10])


def test_the_threshold_and_the_effect_of_depth():
    grid = ("width", "depth", "sample_size")
    scores = 10.0 ** np.array([[[0, -1, -1.5, -2], [1, 0.5, -1, -2.5]]])
    data = runs(
        {"depth": [1, 3], "sample_size": [75, 150, 600, 2400]},
        {"score": "mean", "test_transitions": 1000},
        score=(grid, scores),
        diverged=(grid, scores < 0),
    )
    assert judged(generalisation.threshold_is_about_600, data) == (FAILS, [2, 1e100])
    deep = data.sel(depth=[3])
    assert judged(generalisation.threshold_is_about_600, deep) == (REPLICATES, [0, 1e100])
    assert judged(generalisation.depth_helps_with_many_samples, data) == (REPLICATES, [-0.5])
    assert judged(generalisation.depth_hurts_with_few_samples, data) == (REPLICATES, [1.25])
    assert generalisation.depth_helps_with_many_samples.estimates(deep) == []


@pytest.fixture
def off_policy_runs():
    """Uniform states give the errors 10^logs; roll-outs give Newton and ours ten times more."""
    gone = [np.nan] * 3
    logs = [
        [2, 2, 2, 2, 2, 2, 2],
        [2, 1.5, 1, 1, 1, 1.5, 1],
        [2, 1, 0.7, 0.5, *gone],
        [2, 2, 2, 2, *gone],
        [2, 2, 1, 0, *gone],
    ]
    errors = 10 ** np.array([logs, np.add(logs, [[0], [0], [1], [0], [1]])])
    grid = ("source", "method")
    return runs(
        {
            "source": ["uniform", "roll_outs"],
            "method": [*METHODS, "ours"],
            "test": list(off_policy.TESTS),
            "iteration": [0, 1, 5, 10, 20, 30, 40],
            "last_iteration": ("method", [40, 40, 10, 10, 10]),
        },
        error=(("test", *grid, "iteration"), [errors, errors]),
        loss=((*grid, "iteration"), errors),
        constant_error=("test", [10.0, 100.0]),
        diverged=(grid, np.zeros((2, 5), bool)),
    )


@pytest.mark.parametrize(
    ("claim", "verdict", "values"),
    [
        (off_policy.nears_monte_carlo, FAILS, [0.5, -0.5, -0.5]),
        (off_policy.newton_full_is_best, FAILS, [0.5, 0.5, -0.5, 0.5]),
        (off_policy.semi_gradient_is_fast_early, REPLICATES, [-0.5, -0.5, 0.5]),
        (off_policy.semi_gradient_is_unsteady_later, REPLICATES, [1, 1, 1]),
        (off_policy.ours_halves_the_error, REPLICATES, [-0.5, 0, 0]),
    ],
)
def test_off_policy_claims(off_policy_runs, claim, verdict, values):
    assert judged(claim, off_policy_runs) == (verdict, values)


def test_a_diverged_run_is_the_least_steady(off_policy_runs):
    semi = td.of(off_policy_runs.error, "gradient_semi")
    assert np.isinf(off_policy.backtracking(semi.where(semi.iteration < 40))).all()


@pytest.mark.parametrize(
    ("claim", "verdict", "values"),
    [
        (off_policy_diagnosis.objective_is_a_cause, REPLICATES, [2]),
        (off_policy_diagnosis.double_sampling_is_minor_on_the_table, FAILS, [1]),
        (off_policy_diagnosis.double_sampling_is_minor_on_the_network, REPLICATES, [0]),
        (off_policy_diagnosis.newton_lowers_the_loss, REPLICATES, [-1, 0]),
        (off_policy_diagnosis.newton_leaves_the_truth, REPLICATES, [2, 1]),
        (off_policy_diagnosis.coverage_is_a_cause, REPLICATES, [1]),
    ],
)
def test_the_off_policy_diagnosis(claim, verdict, values):
    curves, kept = ("source", "iteration"), ("source", [False, False])
    data = runs(
        {"source": ["uniform", "roll_outs"], "objective": list(off_policy_diagnosis.OBJECTIVES)},
        table_error=("objective", [100.0, 10.0, 1.0]),
        error=(curves, [[1.0, 100.0], [10.0, 100.0]]),
        expected_error=(curves, [[1.0, 100.0], [10.0, 1.0]]),
        loss=(curves, [[1.0, 0.1], [1.0, 1.0]]),
        diverged=kept,
        expected_diverged=kept,
    )
    assert judged(claim, data) == (verdict, values)
