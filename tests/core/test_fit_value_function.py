"""The library's Newton fit, as a user meets it."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from neuraltd import ValueFunction, fit_value_function, storage
from neuraltd.library import fit as fit_module
from neuraltd.library.checks import floats
from neuraltd.seeds import Seeds

# A corridor of 20 cells, each step costing 1, whose values are known.
CELLS = np.arange(20.0)[:, None]
CORRIDOR = {
    "states": 100 + CELLS,
    "next_states": 101 + CELLS,
    "rewards": -np.ones(20),
    "terminal": CELLS[:, 0] == 19,
    "discount": 0.9,
}
EXACT = -(1 - 0.9 ** (20 - CELLS[:, 0])) / 0.1


def fit(**changes):
    return fit_value_function(**(CORRIDOR | {"iterations": 30} | changes))


def trained(experiment, **changes):
    module = import_module(f"neuraltd.experiments.{experiment}.run")
    config = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text("utf-8"))
    section = config[experiment] | module.PROBE | changes
    section["network"] = section["network"] | {"activation": "softplus"}
    settings = module.Settings(**section)
    data = module.run(settings, Seeds(1000, range(2)))
    return data.assign_attrs(settings=settings.model_dump_json())


def test_defaults_find_the_exact_values():
    value, history = fit_value_function(**CORRIDOR)
    assert_allclose(value(100 + CELLS), EXACT, atol=0.01)
    assert history.loss.size == 1001
    assert not history.diverged
    assert history.loss[-1] == pytest.approx(np.mean(history.td_error.values**2) / 2)


def test_importance_weights_set_the_average():
    same = np.zeros((2, 1))
    value, _ = fit_value_function(same, same, [0, 4], terminal=[1, 1], importance=[1, 3])
    assert value([0]) == pytest.approx(3)


@pytest.mark.parametrize("option", ["newton", "target_gradient", "scale_inputs"])
def test_each_switch_changes_the_fit(option):
    on, off = (fit(iterations=1, **{option: flag})[0].weights for flag in (True, False))
    assert np.abs(on - off).max() > 1e-3


def test_lists_float32_and_strided_arrays_give_the_same_fit():
    strided = np.repeat(CORRIDOR["next_states"], 2, axis=1)[:, ::2]
    strided.flags.writeable = False
    states = CORRIDOR["states"].astype(np.float32)
    other, _ = fit(states=states, next_states=strided, rewards=[-1] * 20, iterations=3e1)
    assert_array_equal(other.weights, fit()[0].weights)


def test_a_function_takes_any_number_of_leading_axes():
    value, _ = fit()
    assert isinstance(value([105]), float)
    assert value(np.full((2, 3, 1), 105)).tolist() == [[value([105])] * 3] * 2
    assert value(np.empty((0, 1))).shape == (0,)
    for bad in ([1, 2], 3, [np.nan]):
        with pytest.raises(ValueError, match="states"):
            value(bad)


def test_a_fit_can_be_continued():
    assert_array_equal(fit(start=fit()[0])[0].weights, fit(iterations=60)[0].weights)


@pytest.mark.parametrize("work", [1, 3e6])
def test_working_in_parts_changes_nothing(work, monkeypatch, capsys):
    value, history = fit(iterations=1000, tolerance=1e-3)
    assert history.loss.size < 1000
    monkeypatch.setattr(fit_module, "WORK_PER_CALL", work)
    in_parts, same_history = fit(iterations=1000, tolerance=1e-3, progress=True)
    assert_array_equal(in_parts.weights, value.weights)
    assert same_history.identical(history)
    assert "loss=" in capsys.readouterr().err


def test_divergence_warns_and_is_recorded():
    with pytest.warns(RuntimeWarning, match="diverged"):
        value, history = fit(newton=False, step=1000, iterations=500)
    assert history.diverged
    assert np.isnan(value([100]))


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("states", np.zeros(20)),
        ("states", np.zeros((0, 1))),
        ("states", [[1], [2, 3]]),
        ("next_states", np.zeros((20, 2))),
        ("next_states", np.full((20, 1), np.inf)),
        ("rewards", np.zeros((20, 1))),
        ("rewards", [np.nan] * 20),
        ("rewards", [None] * 20),
        ("rewards", ["1"] * 20),
        ("rewards", np.ones(20, complex)),
        ("rewards", np.ma.masked_less(np.arange(20), 1)),
        ("terminal", np.full(20, 0.5)),
        ("importance", -np.ones(20)),
        ("discount", 1.5),
        ("hidden", 10),
        ("hidden", [10, 0]),
        ("activation", "relu"),
        ("newton", "no"),
        ("step", np.nan),
        ("regulariser", -1),
        ("iterations", 2.5),
        ("seed", -1),
        ("start", "weights.nc"),
    ],
)
def test_a_bad_argument_is_named(name, bad):
    with pytest.raises(ValueError, match=rf"^{name} must"):
        fit(**{name: bad})


def test_a_system_too_large_for_memory_is_refused():
    states = np.zeros((40_000, 1))
    with pytest.raises(ValueError, match="newton=False"):
        fit_value_function(states, states, states[:, 0], hidden=(200, 200))


def test_checked_arrays_are_copies_and_say_where_the_nan_is():
    given = np.zeros((2, 3))
    assert not np.shares_memory(floats("x", given, (None, 3)), given)
    given[1, 2] = np.nan
    with pytest.raises(ValueError, match=r"first at \[1, 2\]"):
        floats("x", given)


def test_a_saved_function_gives_the_same_values(tmp_path):
    value, history = fit(activation="softplus", hidden=(4, 3, 2))
    value.save(tmp_path / "café value.nc")
    loaded = ValueFunction.load(tmp_path / "café value.nc")
    assert_array_equal(loaded(100 + CELLS), value(100 + CELLS))
    storage.save(history, tmp_path / "history.nc")
    with pytest.raises(ValueError, match="not a saved value function"):
        ValueFunction.load(tmp_path / "history.nc")


def test_a_workflow_run_replays_its_stored_surface(tmp_path):
    data = trained("off_policy", surface_points=5, scale_inputs=True)
    storage.save(data, tmp_path / "off_policy.nc")
    which = {"seed": 1, "source": "uniform", "method": "newton_full"}
    value = ValueFunction.from_run(tmp_path / "off_policy.nc", **which)
    grid = np.stack(np.meshgrid(data.position, data.velocity, indexing="ij"), axis=-1)
    assert_array_equal(value(grid), data.surface.sel(which))


def test_a_run_is_picked_from_several_architectures():
    data = trained("generalisation", depths=[1, 2], widths=[5], sample_sizes=[30])
    value = ValueFunction.from_run(data, seed=0, depth=1)
    assert value.network.sizes == (2, 5, 1)
    assert np.isfinite(value([-0.5, 0.0]))
    with pytest.raises(ValueError, match=r"depth must be given as one of \[1, 2\]"):
        ValueFunction.from_run(data, seed=0)
    with pytest.raises(ValueError, match="deep is not one of"):
        ValueFunction.from_run(data, seed=0, deep=1)
    with pytest.raises(ValueError, match="diverged"):
        ValueFunction.from_run(
            data.assign(final_weights=data.final_weights * np.nan), seed=0, depth=1
        )


@pytest.mark.parametrize(
    ("experiment", "inputs"), [("baird", 2), ("convergence", 2), ("cartpole", 5)]
)
def test_every_other_experiment_can_be_replayed(experiment, inputs):
    data = trained(experiment)
    which = {name: data[name].values[0] for name in data.final_weights.dims[:-1]}
    value = ValueFunction.from_run(data, **which)
    assert_array_equal(value.weights, data.final_weights.sel(which))
    assert np.isfinite(value(np.zeros(inputs)))
