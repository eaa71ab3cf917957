"""The library's Newton fit, as a user meets it."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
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
    return fit_value_function(**(CORRIDOR | {"iterations": 30, "newton": True} | changes))


@pytest.fixture
def trained(quick_config):
    def train(experiment, **changes):
        module = import_module(f"neuraltd.experiments.{experiment}.run")
        section = quick_config[experiment] | changes
        section["network"] = section["network"] | {"activation": "softplus"}
        return module.run(module.Settings(**section), Seeds(1000, range(2)))

    return train


def random_walk(steps=5000):
    """A walk over 19 states, and the TD fixed point of its transitions by a direct solve."""
    state, rows = 10, []
    for move in np.random.default_rng(0).choice([-1, 1], steps):
        rows.append((state, state + move))
        state = state + move if 0 < state + move < 20 else 10
    states, successors = np.array(rows).T
    here, there = (np.eye(21)[cells][:, 1:20] for cells in (states, successors))
    exact = np.linalg.solve(here.T @ (here - 0.99 * there), here.T @ (successors == 20))
    return states, successors, successors == 20, successors % 20 == 0, exact


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
def test_the_default_reaches_the_fixed_point_of_random_transitions_in_any_units(unit):
    states, successors, rewards, ends, exact = random_walk()
    series = pd.Series(states), pd.Series(successors).mask(ends), pd.Series(unit * rewards)
    value, history = fit_value_function(*series, terminal=ends)
    assert history.converged
    assert_allclose(value(np.arange(1, 20)) / unit, exact, atol=0.004)


def test_the_papers_method_stays_selectable_with_its_bias():
    states, successors, rewards, ends, exact = random_walk()
    value, _ = fit_value_function(states, successors, rewards, terminal=ends, newton=True)
    assert np.sqrt(np.mean((value(np.arange(1, 20)) - exact) ** 2)) > 0.15


def test_a_fit_that_has_not_converged_says_so():
    states, successors, rewards, ends, _ = random_walk()
    with pytest.warns(RuntimeWarning, match="has not converged in 40 iterations"):
        _, history = fit_value_function(states, successors, rewards, terminal=ends, iterations=40)
    assert not history.converged and not history.diverged


def test_a_long_horizon_gets_the_iterations_that_it_needs():
    value, history = fit_value_function([0, 1], [1, 0], [1, 1], discount=0.998)
    assert history.converged and value(0) == pytest.approx(500, rel=1e-3)


def test_one_number_gives_one_hidden_layer():
    assert fit(hidden=10)[0].network.sizes == (1, 10, 1)


@pytest.mark.parametrize(("name", "other"), [("hidden", 4), ("activation", "softplus")])
def test_start_does_not_override_an_architecture_that_was_asked_for(name, other):
    start, _ = fit()
    fit(start=start, hidden=(10, 10), activation="bent_identity")
    with pytest.raises(ValueError, match=f"^{name} must be left out"):
        fit(start=start, **{name: other})


def test_an_optimiser_is_named_with_its_parameters():
    named, _ = fit(newton=None, optimiser="newton_semi", parameters={"regulariser": 0.1})
    assert_array_equal(named.weights, fit(target_gradient=False, regulariser=0.1)[0].weights)
    with pytest.raises(ValueError, match="'relu' is not among the activations"):
        fit(activation="relu")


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
    for bad in ([[1, 2]], [np.nan]):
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
        ("hidden", 2.5),
        ("optimiser", "adam_full"),
        ("hidden", [10, 0]),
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


def test_a_workflow_run_replays_its_stored_surface(trained, tmp_path):
    data = trained("off_policy", surface_points=5, scale_inputs=True)
    storage.save(data, tmp_path / "off_policy.nc")
    which = {"seed": 1, "source": data.source.values[0], "algorithm": "newton_full"}
    value = ValueFunction.from_run(tmp_path / "off_policy.nc", **which)
    grid = np.stack(np.meshgrid(data.position, data.velocity, indexing="ij"), axis=-1)
    assert_array_equal(value(grid), data.surface.sel(which))


def test_a_run_is_picked_from_several_architectures(trained):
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
def test_every_other_experiment_can_be_replayed(trained, experiment, inputs):
    data = trained(experiment)
    which = {name: data[name].values[0] for name in data.final_weights.dims[:-1]}
    value = ValueFunction.from_run(data, **which)
    assert_array_equal(value.weights, data.final_weights.sel(which))
    assert np.isfinite(value(np.zeros(inputs)))


def test_a_saved_function_that_lacks_a_part_is_named_in_one_line(tmp_path):
    fit()[0].save(file := tmp_path / "value.nc")
    data = storage.load_runs(file)
    del data.attrs["activation"]
    storage.save(data.drop_vars("input_centre"), file)
    with pytest.raises(ValueError, match="lacks the variable input_centre and the attribute activ"):
        ValueFunction.load(file)
