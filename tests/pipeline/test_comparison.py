import numpy as np
import pytest
import xarray as xr

from neuraltd.verify.comparison import holm, probe_checks, statistical_checks
from neuraltd.verify.measurement import fingerprint


def entry(estimate, error=0.1, seeds=20, floor=0.5):
    return {"estimate": estimate, "standard_error": error, "seeds": seeds, "floor": floor}


def test_holm_steps_down_and_stops_at_the_first_survivor():
    # The limits are 0.05/4, 0.05/3, 0.05/2 and 0.05: c fails its own, and so saves d.
    assert holm({"a": 0.01, "b": 0.015, "c": 0.03, "d": 0.04}, 0.05) == {"a", "b"}


@pytest.mark.parametrize(
    ("old", "new", "moved"),
    [
        (entry(1), entry(2), True),
        (entry(1), entry(2, error=1), False),
        (entry(1, error=1), entry(2), False),
        (entry(1, error=0), entry(1.4, error=0), False),
        (entry(1, error=0), entry(1.6, error=0), True),
        (entry(1), entry(None, None), True),
        (entry(None, None), entry(None, None), False),
    ],
)
def test_a_move_must_be_significant_and_above_the_floor(old, new, moved):
    (check,) = statistical_checks({"x": old}, {"x": new})
    assert check.moved == moved


def test_a_check_on_one_side_only_fails():
    assert [c.moved for c in statistical_checks({"a": entry(1)}, {"b": entry(1)})] == [True, True]


def test_false_alarms_stay_under_one_percent_without_the_floor():
    rng = np.random.default_rng(0)

    def run():
        samples = rng.exponential(size=(100, 10))
        means, errors = samples.mean(axis=1), samples.std(axis=1) / 10**0.5
        return {at: entry(means[at], errors[at], 10, 0) for at in range(100)}

    alarms = sum(any(c.moved for c in statistical_checks(run(), run())) for _ in range(600))
    assert alarms < 6


@pytest.mark.parametrize(
    ("values", "moved"),
    [([1, 2, 3 + 1e-10], False), ([1, 2, 3.001], True), ([2, 1, 3], True), ([1, 2, np.nan], True)],
)
def test_probes_bear_round_off_and_nothing_else(values, moved):
    old, new = (fingerprint(xr.DataArray(x)) | {"tolerance": 1e-7} for x in ([1, 2, 3], values))
    assert probe_checks({"x": old}, {"x": new})[0].moved == moved
