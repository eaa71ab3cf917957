"""The experiment `evaluation`: its budgets, its settings and its claims."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from neuraltd.experiments.evaluation import analysis
from neuraltd.experiments.evaluation.run import BUDGETS, Settings, run
from neuraltd.seeds import Seeds

SMALL = {
    "seeds": 1,
    "batch": 1,
    "methods": ["gradient_semi", "newton_full"],
    "parameters": {
        "gradient_semi": {"step": [0.001, 0.002, 0.003, 0.004]},
        "newton_full": {"step": 0.1},
    },
    "common_step": None,
    "hidden": [4],
    "network": {"activation": "bent_identity", "init_scale": 1, "init_distribution": "uniform"},
    "discount": 0.99,
    "regulariser": 1e-5,
    "block_diagonal": False,
    "goal": "terminal",
    "scale_inputs": True,
    "behaviour": 0.4,
    "target": 0.8,
    "source": "uniform",
    "transitions": 100,
    "fresh_data": False,
    "iterations": 20,
    "arithmetic": 1e6,
    "test_states": 20,
    "roll_outs": 2,
    "horizon": 50,
    "cartpole": {
        "samples": 50,
        "epsilon": 0.5,
        "sweeps": 3,
        "iterations": 2,
        "arithmetic": 5e5,
        "horizon": 20,
        "test_episodes": 2,
        "test_every": 2,
    },
}


def small_run(**changes):
    return run(Settings(**SMALL | changes), Seeds(0, range(1)))


def test_every_method_gets_the_same_budget():
    data = small_run()
    assert_array_equal(data.iterations_taken.sel(budget="iterations"), 20)
    equal = data.sel(budget="arithmetic", seed=0)
    one_iteration = equal.multiply_adds / equal.iterations_taken
    assert ((equal.multiply_adds >= 1e6) & (equal.multiply_adds < 1e6 + one_iteration)).all()
    assert equal.iterations_taken[0] > 3 * equal.iterations_taken[1]
    assert (abs(equal.cartpole_multiply_adds / 1.5e6 - 1.05) <= 0.05).all()
    assert_array_equal(data.sweep, [0, 2, 3])
    alone = small_run(methods=["newton_full"])
    xr.testing.assert_identical(alone, data.sel(algorithm=["newton_full"]))


def test_each_condition_takes_its_own_step_unless_one_is_common():
    def steps(settings):
        conditions = [(problem, budget) for problem in ("car", "cartpole") for budget in BUDGETS]
        return [settings.optimiser("gradient_semi", *at).parameters["step"] for at in conditions]

    assert steps(Settings(**SMALL)) == [0.001, 0.002, 0.003, 0.004]
    assert steps(Settings(**SMALL | {"common_step": 0.5})) == [0.5] * 4
    with pytest.raises(ValueError, match="one value or four"):
        Settings(**SMALL | {"parameters": {"newton_full": {"step": [0.1, 0.2]}}})


def test_a_diverged_run_stores_the_worst_scores():
    data = small_run(methods=["gradient_semi"], common_step=1000).sel(budget="arithmetic")
    assert data.diverged.all() and data.cartpole_diverged.all()
    assert (data.error.isel(checkpoint=-1) == np.inf).all()
    assert (data.episode_length.isel(sweep=-1) == 0).all()


def made_up(**scores):
    """A dataset in which each method has one error and one episode length throughout."""
    coords = {"seed": range(5), "algorithm": list(scores), "budget": list(BUDGETS)}
    ones = xr.DataArray(np.ones([len(labels) for labels in coords.values()]), coords)
    errors, lengths = (
        ones * np.array(part)[:, None] for part in zip(*scores.values(), strict=True)
    )
    return xr.Dataset(
        {
            "error": errors.expand_dims(checkpoint=[0, 1]),
            "episode_length": lengths.expand_dims(sweep=range(3)),
            "diverged": np.isinf(errors),
            "cartpole_diverged": lengths == 0,
        }
    )


def test_claims_compare_with_the_right_rivals():
    papers = dict.fromkeys(analysis.PAPERS, (np.inf, 0)) | {"gradient_semi": (10, 100)}
    data = made_up(**papers, fixed_point=(1, 150), a_users=(0.1, 170))
    for claim, value in [
        (analysis.fixed_point_halves_the_error, -1),
        (analysis.fixed_point_is_best_off_policy, 1),
        (analysis.fixed_point_balances, 150),
        (analysis.fixed_point_is_best_on_cartpole, -20),
    ]:
        judged, control = claim.measure(data)
        assert (judged.value, judged.control, control.control) == (
            pytest.approx(value),
            False,
            True,
        )


def test_no_claim_for_our_step_holds_if_every_run_diverges():
    data = made_up(**dict.fromkeys([*analysis.PAPERS, "fixed_point"], (np.inf, 0)))
    assert next(analysis.fixed_point_is_best_off_policy.measure(data)).value >= 0
    assert next(analysis.fixed_point_is_best_on_cartpole.measure(data)).value <= 0
