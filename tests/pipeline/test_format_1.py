"""Files of format 1 open whole. Those in tests/data/format_1 were written by commit cda679e."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import neuraltd
from neuraltd.errors import UserError
from neuraltd.storage import load_runs, save, table

FILES = Path(__file__).parents[1] / "data/format_1"
NAMES = {"method": "algorithm", "weights": "final_weights", "sweep_weights": "sweep_final_weights"}
STATE, ACTION = np.linspace(-1, 1, 82), np.linspace(0, 1, 32)


def old_and_new(name):
    return xr.load_dataset(FILES / f"{name}.nc"), load_runs(FILES / f"{name}.nc")


@pytest.mark.parametrize("name", sorted(file.stem for file in FILES.glob("*.nc")))
def test_every_value_is_kept_and_survives_saving(name, tmp_path):
    old, new = old_and_new(name)
    assert old.attrs.get("format_version", 1) == 1 and new.attrs["format_version"] == 2
    assert all(new.attrs[key] == old.attrs[key] for key in set(old.attrs) - {"format_version"})
    save(new, tmp_path / "again.nc")
    xr.testing.assert_identical(load_runs(tmp_path / "again.nc"), new)
    if name in ("octopus", "cartpole"):  # the copies that format 1 stored equal their originals
        axis = "init_scale" if name == "octopus" else "newton_step"
        new = new.fillna(new.isel({axis: 0}, drop=True)).fillna(0)
    for key, before in old.variables.items():
        after, known = new[NAMES.get(key, key)], before.notnull().values
        assert after.attrs == before.attrs
        assert_array_equal(after.values[known], before.values[known], err_msg=key)


def test_selecting_an_algorithm_selects_it():
    old, new = old_and_new("two_state")
    assert new.episode_return.sel(algorithm="td").mean() == old.episode_return[1].mean()
    assert new.episode_return.mean() != old.episode_return[1].mean()


@pytest.mark.parametrize(
    ("name", "variable", "worst"),
    [
        ("beta_grid", "episode_return", 20),
        ("correction_trace", "td_error", np.inf),
        ("two_state_diagnosis", "saturation", 1),
        ("octopus", "episode_return", -0.3),
        ("octopus", "steps", 30),
        ("baird", "distance", np.inf),
        ("convergence", "error", np.inf),
        ("generalisation", "score", np.inf),
        ("off_policy_diagnosis", "loss", np.inf),
        ("cartpole", "episode_length", 0),
    ],
)
def test_a_diverged_run_has_the_worst_score(name, variable, worst):
    old, new = old_and_new(name)
    lost = (old[variable].isnull() & old.diverged).values & new.diverged.notnull().broadcast_like(
        new[variable]
    ).values
    assert lost.any() and (new[variable].values[lost] == worst).all()


def test_iterations_that_never_ran_stay_missing():
    _, new = old_and_new("off_policy")
    assert (new.error.isnull() == (new.iteration > new.last_iteration)).all()
    assert np.isinf(new.error).any()


def test_what_was_not_run_does_not_count():
    old, new = old_and_new("octopus")
    played = old.touched.sel({"method": "untrained"}).isel(episode=slice(-2, None))
    assert new.touched.sel(algorithm="untrained").mean() == played.mean() > 0
    assert new.episode_return.sel(algorithm="random").count() == 2 * 2 * 2
    old, new = old_and_new("cartpole")
    assert (old.diverged.sum(), old.diverged.size) == (8, 16)
    assert (new.diverged.sum(), new.diverged.count()) == (4, 12)


def test_a_table_has_one_row_for_each_episode_played():
    rows = table(FILES / "octopus.nc")
    assert len(rows) == 2 * 2 * (2 * 2 * 8 + 2 * 2 + 2)
    assert {"algorithm", "seed", "episode", "episode_return", "touched", "diverged"} <= set(rows)
    assert "pose" not in rows and rows.episode_return.notna().all()
    assert len(table(FILES / "octopus.nc", "greedy_steps")) == 3 * 2 * 2 * 2
    with pytest.raises(UserError, match="different rows"):
        table(FILES / "octopus.nc", "pose", "steps")
    with pytest.raises(UserError, match="no variable 'reward'"):
        table(FILES / "octopus.nc", "reward")


@pytest.mark.parametrize(
    ("name", "which", "inputs", "value"),  # the values are those that the released code gave
    [
        ("q_network", {}, (STATE, ACTION), -0.06306364579506187),
        ("train_greedy_gq", {}, (STATE, ACTION), -0.06306364579506187),
        ("octopus", {"actions": "continuous"}, (STATE, ACTION), 0.24692091354723028),
        ("octopus", {"actions": "discrete"}, (STATE, 3), 0.21072133392394007),
        ("two_state", {"algorithm": "td"}, ([1.0], 1), 0.0254067887486098),
        ("two_state", {"algorithm": "td_centred_inputs"}, ([1.0], 1), 0.03350538636939081),
    ],
)
def test_a_q_network_gives_the_values_that_it_gave(name, which, inputs, value):
    arm = {"algorithm": "td", "init_scale": 0.5} if name == "octopus" else {}
    which = which and which | arm | {"seed": 1}
    for runs in (FILES / f"{name}.nc", old_and_new(name)[0]):
        assert neuraltd.QNetwork.from_run(runs, **which)(*inputs) == pytest.approx(value, rel=1e-12)


def test_saved_networks_load():
    network = neuraltd.QNetwork.load(FILES / "q_network.nc")
    assert network(STATE, ACTION) == pytest.approx(-0.06306364579506187, rel=1e-12)
    value = neuraltd.ValueFunction.load(FILES / "value_function.nc")
    assert value([2.5]) == pytest.approx(0.23797918957894248, rel=1e-12)


def test_a_value_network_gives_the_values_that_it_gave():
    which = {"seed": 1, "source": "uniform", "algorithm": "newton_semi"}
    value = neuraltd.ValueFunction.from_run(FILES / "off_policy.nc", **which)
    assert value([-0.5, 0.01]) == pytest.approx(0.5869199542457306, rel=1e-12)
    which = {"seed": 1, "newton_step": 0.01, "algorithm": "newton_full"}
    value = neuraltd.ValueFunction.from_run(old_and_new("cartpole")[0], **which)
    assert value([0.1, 0, 0.1, 0, 1]) == pytest.approx(-0.7026699646381032, rel=1e-12)
