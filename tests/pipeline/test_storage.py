import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from neuraltd.config.checked import experiments, run_module, section
from neuraltd.config.nested import merged
from neuraltd.errors import UserError
from neuraltd.seeds import Seeds
from neuraltd.storage import FORMAT_VERSION, load_runs, save

LABELS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=20)


@settings(max_examples=25)
@given(labels=st.lists(LABELS, min_size=2, max_size=2, unique=True), values=arrays(float, (2, 3)))
def test_labels_and_values_survive_load_join_and_save(tmp_path_factory, labels, values):
    file = tmp_path_factory.mktemp("é runs") / "data.nc"
    data = xr.Dataset({"value": (("method", "seed"), values)}, {"method": labels})
    data["diverged"] = data.value.isnull()
    parts = []
    for at in range(2):
        save(data.isel(method=[at]), file)
        parts.append(load_runs(file))
    save(xr.concat(parts, "method"), file)
    xr.testing.assert_equal(load_runs(file), data)
    assert load_runs(file).diverged.dtype == bool


def test_a_newer_format_is_refused_by_name(tmp_path):
    save(xr.Dataset({"value": ("seed", np.ones(2))}), file := tmp_path / "future.nc")
    with netCDF4.Dataset(file, "a") as raw:
        raw.format_version = FORMAT_VERSION + 1
    with pytest.raises(UserError, match=rf"future\.nc has format version {FORMAT_VERSION + 1}"):
        load_runs(file)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    save(xr.Dataset({"value": ("seed", np.ones(2))}), file := tmp_path / "data.nc")
    with pytest.raises(TypeError):
        save(xr.Dataset(attrs={"unstorable": {}}), file)
    assert list(tmp_path.iterdir()) == [file] and load_runs(file).value.sum() == 2


@pytest.mark.parametrize("name", experiments())
@settings(max_examples=3)
@given(base=st.integers(0, 2**32 - 1), first=st.integers(0, 20), at=st.integers(0, 2))
def test_a_seeds_values_do_not_depend_on_its_batch(quick_config, name, base, first, at):
    module = run_module(name)
    chosen = section(name, merged(quick_config[name], module.PROBE), name)
    together = module.run(chosen, Seeds(base, range(first, first + 3)))
    alone = module.run(chosen, Seeds(base, range(first + at, first + at + 1)))
    xr.testing.assert_identical(together.isel(seed=[at]), alone)
