"""The two-state claims on made-up runs whose answers are known."""

import json

import numpy as np
import pytest
import xarray as xr

from neuraltd.analysis.two_state import late_score, smoothed
from neuraltd.experiments.beta_grid.analysis import large_beta_v_is_better
from neuraltd.experiments.correction_trace.analysis import return_jumps_as_error_falls

ATTRS = {"settings": json.dumps({"steps": 100})}


def test_a_late_overflow_scores_the_worst_return_and_scores_are_per_100_steps():
    returns = np.full((2, 30), 40.0)
    returns[1, -1] = np.nan
    data = xr.Dataset(
        {"episode_return": (("seed", "episode"), returns), "diverged": ("seed", [False, True])},
        attrs={"settings": json.dumps({"steps": 20})},
    )
    assert late_score(data).values.tolist() == [200, 100]


def test_the_moving_average_looks_back_and_keeps_nan():
    curve = xr.DataArray([2.0, 4.0, 8.0, np.nan], dims="episode")
    np.testing.assert_array_equal(smoothed(curve, 2), [2, 3, 6, np.nan])


def test_the_beta_claim_omits_overflows_and_its_control_scores_them():
    areas = np.array([[150, 150], [199, 199], [180, np.nan]])  # the middle row is in neither group
    returns = np.tile(areas[:, :, None, None], (1, 1, 10, 3))
    data = xr.Dataset(
        {"episode_return": (("beta_v", "beta_w", "seed", "episode"), returns)},
        {"beta_v": [0.1, 0.3, 0.5]},
        ATTRS,
    )
    data["diverged"] = data.episode_return.isnull().any("episode")
    omitted, scored = large_beta_v_is_better.estimates(data)
    assert (omitted.value, scored.value, omitted.diverged, omitted.runs) == (30, -10, 10, 40)


@pytest.mark.parametrize(
    ("returns", "errors", "shares"),
    [
        ((150, 185), (1.0, 0.1), [1, 1]),
        ((150, 185), (0.5, 1.0), [0, 1]),
        ((110, 150), (1.0, 0.1), [0, 1]),
        ((150, 160), (1.0, 0.1), [0, 0]),
    ],
)
def test_a_jump_must_clear_chance_while_the_error_falls(returns, errors, shares):
    def step(levels):
        return ("seed", "episode"), np.tile(np.repeat(levels, [35, 115]).astype(float), (10, 1))

    curves = {"episode_return": step(returns), "td_error": step(errors)}
    data = xr.Dataset(curves | {"diverged": ("seed", [False] * 10)}, attrs=ATTRS)
    assert [estimate.value for estimate in return_jumps_as_error_falls.estimates(data)] == shares
