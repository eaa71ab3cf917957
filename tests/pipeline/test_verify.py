import numpy as np
import pytest
import xarray as xr

from neuraltd.errors import UserError
from neuraltd.records import read_json, write_json
from neuraltd.storage import save
from neuraltd.verify import check, update
from neuraltd.verify.statistical import holm, moves


def entry(estimate, error=0.1, seeds=20, floor=0.5, diverged=0):
    counts = {"seeds": seeds, "runs": seeds, "diverged": diverged}
    return {"estimate": estimate, "standard_error": error, "floor": floor} | counts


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
        (entry(1), entry(1, diverged=10), True),
        (entry(1, diverged=3), entry(1, diverged=6), False),
    ],
)
def test_a_move_must_be_significant_and_above_the_floor(old, new, moved):
    assert bool(list(moves({"x": old}, {"x": new}))) == moved


def test_false_alarms_stay_under_one_percent_without_the_floor():
    rng = np.random.default_rng(0)

    def run():
        samples, lost = rng.exponential(size=(100, 10)), rng.binomial(10, np.arange(100) / 300)
        means, errors = samples.mean(axis=1), samples.std(axis=1) / 10**0.5
        return {at: entry(means[at], errors[at], 10, 0, lost[at]) for at in range(100)}

    assert sum(any(moves(run(), run())) for _ in range(600)) < 6


@pytest.fixture
def run(tmp_path):
    """The arguments of both jobs, for a run of some small experiments."""

    def arguments(values=(1, 2, 3), attrs=None, claim=(), condition=(), seed=0, names="ab"):
        found = entry(1.0) | {"label": "narrow", "interval": [0.8, 1.2], "verdict": "replicates"}
        datasets, claims = {name: str(tmp_path / f"{name}.nc") for name in names}, []
        for name, path in datasets.items():
            save(xr.Dataset({"score": ("seed", np.array(values, float), attrs)}), path)
            record = {"id": f"{name}.holds", "experiment": name, "threshold": 0.0, "floor": 0.5}
            record |= {"verdict": "replicates", "conditions": [found | dict(condition)]}
            claims.append(record | dict(claim))
        write_json(file := tmp_path / "claims.json", claims)
        return tmp_path / "expected.json", seed, {"a": {"x": 1}, "b": {"x": 2}}, datasets, [file]

    update.main(*arguments())
    return arguments


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": [1, 2, np.nextafter(3, 4)]}, "(?s)a.score has other values.*rounding alone"),
        ({"values": [2, 1, 3]}, "a.score has other values"),
        ({"attrs": {"tolerance": 1.0}}, "a.score has other values"),
        ({"condition": {"estimate": 1.000001}}, r"a.holds \[narrow\]: estimate is 1.000001"),
        ({"condition": {"estimate": 9.0}}, "a result has changed"),
        ({"condition": {"estimate": None}}, "estimate is None"),
        ({"condition": {"interval": [0.8, 1.3]}}, "interval is"),
        ({"condition": {"diverged": 1}}, "diverged is 1, and was 0"),
        ({"condition": {"label": "wide"}}, r"\[narrow\] is no longer made"),
        ({"claim": {"verdict": "inconclusive"}}, "as a whole: verdict is inconclusive"),
        ({"claim": {"threshold": 0.1}, "seed": 1}, "threshold is 0.1"),
        ({"condition": {"diverged": 10}, "seed": 1}, "10 runs diverged, where 0 had"),
        ({"condition": {"verdict": "does not replicate"}, "seed": 1}, "the verdict is 'does not"),
    ],
)
def test_a_difference_fails_and_is_named(run, change, message):
    with pytest.raises(UserError, match=message):
        check.main(*run(**change))


def test_the_same_run_one_experiment_and_noise_under_another_seed_pass(run, capsys):
    check.main(*run())
    check.main(*run(names="b"))
    check.main(*run([4, 5, 6], seed=1, condition={"estimate": 1.1}))
    assert capsys.readouterr().out.count("nothing moved") == 3


def test_the_sign_of_nan_and_of_zero_is_no_difference(run, capsys):
    update.main(*run([np.nan, 0.0]))
    check.main(*run([-np.nan, -0.0]))
    assert "nothing moved" in capsys.readouterr().out


@pytest.mark.parametrize("values", [[1, 2, 3.001], [2, 1, 3], [1, 2, np.nan]])
def test_a_declared_tolerance_bears_round_off_and_nothing_else(run, values):
    declared = {"tolerance": 1e-7}
    update.main(*run(attrs=declared))
    check.main(*run([1, 2, 3 + 1e-10], declared))
    with pytest.raises(UserError, match="has other values"):
        check.main(*run(values, declared))


def test_updating_some_experiments_keeps_the_others(run):
    update.main(*run([7], names="b"))
    assert set(read_json(run()[0])["variables"]) == {"a.score", "b.score"}
    check.main(*run(names="a"))
    check.main(*run([7], names="b"))
    with pytest.raises(UserError, match="under base seed 0"):
        update.main(*run(names="b", seed=1))
