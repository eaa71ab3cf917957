"""The statistics behind the policy-evaluation claims, on made-up runs with known answers."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from neuraltd.analysis import evaluation as td
from neuraltd.analysis.claims import DEPENDS, FAILS, REPLICATES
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


@pytest.mark.parametrize("distances", [[3, 1, 2, 1, 3, 2, 0], [np.inf] * 7, [1, 0]])
def test_a_run_without_a_limit_has_no_order(distances):
    assert np.isnan(td.order(np.array(distances, float)))


def test_the_papers_regulariser_decides_on_baird_under_each_chain():
    grid = ("stay", "loss", "regulariser")
    exact = ("stay", "state"), [[99, 101], [99, 101]]
    data = runs(
        {"stay": [0.9, 0.1], "loss": ["sampled"], "regulariser": [0, 1e-5], "exact_value": exact},
        distance=((*grid, "iteration"), [[[QUADRATIC, LINEAR]]] * 2),
        # First the level is 10% off, and then 90%, 1% and 0.1% of the gap are missing.
        value=(
            (*grid, "state"),
            [[[[109, 111], [99.9, 100.1]]], [[[99.01, 100.99], [99.001, 100.999]]]],
        ),
        diverged=(grid, np.zeros((2, 1, 2), bool)),
    )
    assert judged(baird.converges_quadratically, data) == (FAILS, [1, 1, 2, 2])
    assert judged(baird.limit_is_true_value, data) == (DEPENDS, [np.log10(0.9), -3, -1, -2])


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


@pytest.fixture
def batch_runs():
    """log10 of each loss at four iterations. A Newton iteration costs five of the others."""
    logs = np.array([[0, -1, -2, -3], [0, -1, -1, -2], [0, -4, -5, -7], [0, 0, -1, -4]])
    curves = ("algorithm", "iteration"), 10.0**logs
    return runs(
        {"algorithm": METHODS, "iteration": [0, 20, 60, 100]},
        loss=curves,
        error=curves,
        arithmetic=(curves[0], np.outer([1, 1, 5, 5], [0, 20, 60, 100])),
        constant_loss=0.1,
        constant_error=1e-6,
        diverged=("algorithm", [False] * 4),
    )


def test_the_claims_on_a_fixed_batch(batch_runs):
    assert judged(convergence.newton_full_ends_lowest, batch_runs) == (REPLICATES, [-3, -1])
    gain = convergence.target_gradient_gains_most_from_newton
    assert judged(gain, batch_runs) == (REPLICATES, [-2])
    assert judged(convergence.newton_is_worth_its_cost, batch_runs) == (REPLICATES, [-2, -1])
    assert convergence.cost_of_newton.estimates(batch_runs)[0].value == 5


def test_each_method_gets_its_best_step_and_a_diverged_run_ranks_last(batch_runs):
    factors = [[1, np.inf], [np.inf, 1], [0.1, 1], [np.inf, np.inf]]
    data = batch_runs.assign(
        loss=batch_runs.loss * xr.DataArray(factors, dims=("algorithm", "step"))
    )
    assert judged(convergence.newton_full_ends_lowest, data) == (REPLICATES, [-5, -1])


def test_a_users_optimiser_is_a_rival(batch_runs):
    theirs = batch_runs.sel(algorithm=["newton_full"]).assign_coords(algorithm=["mine"])
    theirs["loss"] = theirs.loss / 10
    data = xr.concat([batch_runs, theirs], "algorithm", data_vars="minimal")
    assert judged(convergence.newton_full_ends_lowest, data) == (FAILS, [1, 0])


def test_samples_needed_interpolates_the_first_crossing():
    scores = np.array([[1, 0, -2, 0], [-1, 0, 0, 0], [1, 0, 0, -0.9], [100, 0, 0, -1]], float)
    needed = generalisation.samples_needed(scores, np.array([16, 64, 256, 1024]))
    assert_allclose(needed, [7, 4, np.inf, 10])


def test_the_threshold_and_the_effect_of_depth():
    grid = ("width", "depth", "sample_size")
    scores = 10.0 ** np.array([[[0, -1, -1.5, -2], [1, 0.5, -1, -2.5]]])
    data = runs(
        {"depth": [1, 3], "sample_size": [75, 150, 600, 2400]},
        {"score": "sum", "test_transitions": 1000},
        score=(grid, scores),
        constant_score=10.0,
        diverged=(grid, scores < 0),
    )
    assert judged(generalisation.threshold_is_about_600, data) == (FAILS, [2, 3])
    deep = data.sel(depth=[3])
    assert judged(generalisation.threshold_is_about_600, deep) == (REPLICATES, [0, 3])
    assert judged(generalisation.simple_network_generalises, data) == (REPLICATES, [-2, 1])
    assert judged(generalisation.depth_helps_with_many_samples, data) == (REPLICATES, [-0.5])
    assert judged(generalisation.depth_hurts_with_few_samples, data) == (REPLICATES, [1.25])
    assert generalisation.depth_helps_with_many_samples.estimates(deep) == []
    assert generalisation.depth_hurts_with_few_samples.estimates(data.sel(sample_size=[600])) == []


@pytest.fixture
def off_policy_runs():
    """The grid has the errors 10^logs, and on visited states Newton's end ten times higher."""
    gone = [np.nan] * 3
    logs = np.array(
        [
            [2, 2, 2, 2, 2, 2, 2],
            [2, 1.5, 1, 1, 1, 1.5, 1],
            [2, 1.6, 0.7, 0.5, *gone],
            [2, 2, 2, 2, *gone],
        ]
    )
    visited = logs.copy()
    visited[2, 3] += 1
    return runs(
        {
            "source": ["roll_outs"],
            "algorithm": METHODS,
            "test": list(off_policy.TESTS),
            "iteration": [0, 1, 5, 10, 20, 30, 40],
            "last_iteration": ("algorithm", [40, 40, 10, 10]),
            "constant_error": ("test", [1.0, 100.0]),
        },
        error=(("source", "test", "algorithm", "iteration"), 10 ** np.array([[logs, visited]])),
        diverged=(("source", "algorithm"), np.zeros((1, 4), bool)),
    )


@pytest.mark.parametrize(
    ("claim", "verdict", "values"),
    [
        (off_policy.nears_monte_carlo, REPLICATES, [-1.5, -0.5]),
        (off_policy.newton_learns_the_shape, FAILS, [0.5, -0.5]),
        (off_policy.newton_full_is_best, REPLICATES, [-0.5, 0.5]),
        (off_policy.semi_gradient_is_fast_early, REPLICATES, [-0.1, -0.1]),
        # On visited states Newton worsens steadily, which does not count as steady.
        (off_policy.semi_gradient_is_unsteady_later, REPLICATES, [0.5, -0.3]),
    ],
)
def test_off_policy_claims(off_policy_runs, claim, verdict, values):
    assert judged(claim, off_policy_runs) == (verdict, values)


def test_a_diverged_run_is_the_least_steady(off_policy_runs):
    semi = off_policy_runs.error.sel(algorithm="gradient_semi")
    assert (off_policy.setbacks(semi.where(semi.iteration < 40, np.inf)) > 1e50).all()


def test_the_diagnosis_names_the_change_that_breaks_the_result():
    errors = np.array([[10, 1], [1, 10], [1, 100]], float)
    data = runs(
        {
            "problem": ["discount", "goal", "harder"],
            "algorithm": ["gradient_semi", "newton_full"],
            "test": list(off_policy.TESTS),
        },
        error=(("test", "problem", "algorithm"), [errors, errors]),
        diverged=(("problem", "algorithm"), errors < 0),
    )
    assert judged(off_policy_diagnosis.result_survives_one_change, data) == (DEPENDS, [-1, 1])
    assert judged(off_policy_diagnosis.result_carries_over, data) == (FAILS, [2, 2])
    assert off_policy_diagnosis.off_policy_diagnosis.concludes(data) == (
        "Full-gradient Newton is the best method with a larger discount. It is behind another "
        "method with a terminal goal and all the changes."
    )
