import subprocess
import sys

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from neuraltd.config.checked import experiments, run_module, section
from neuraltd.errors import UserError
from neuraltd.seeds import Seeds
from neuraltd.storage import FORMAT_VERSION, DamagedError, load_runs, save

LABELS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=20)


@settings(max_examples=25)
@given(labels=st.lists(LABELS, min_size=2, max_size=2, unique=True), values=arrays(float, (2, 3)))
def test_labels_and_values_survive_load_join_and_save(tmp_path_factory, labels, values):
    file = tmp_path_factory.mktemp("é runs") / "data.nc"
    data = xr.Dataset({"value": (("algorithm", "seed"), values)}, {"algorithm": labels})
    data["diverged"] = data.value.isnull()
    parts = []
    for at in range(2):
        save(data.isel(algorithm=[at]), file)
        parts.append(load_runs(file))
    save(xr.concat(parts, "algorithm"), file)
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


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    save(xr.Dataset({"value": 3}), "~/q.nc")
    assert load_runs("~/q.nc").value == 3
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "home", tmp_path / "home/q.nc"]


def test_saving_to_a_link_writes_through_it(tmp_path):
    save(xr.Dataset({"value": 1}), file := tmp_path / "runs/first.nc")
    (link := tmp_path / "latest.nc").symlink_to(file)
    save(xr.Dataset({"value": 2}), link)
    assert link.is_symlink() and load_runs(file).value == 2


def test_a_file_that_another_process_holds_open_is_read(tmp_path):
    save(xr.Dataset({"value": 3}), file := tmp_path / "held.nc")
    hold = "import netCDF4, sys; f = netCDF4.Dataset(sys.argv[1], 'a'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, file], **pipes) as other:
        other.stdout.readline()
        assert load_runs(file).value == 3
        other.communicate(b"\n")


@pytest.mark.parametrize("length", [0, 3, 2000])
def test_a_cut_file_is_called_damaged(tmp_path, length):
    save(xr.Dataset({"value": ("seed", np.arange(999.0))}), file := tmp_path / "cut.nc")
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(DamagedError, match=r"cut\.nc is damaged"):
        load_runs(file)


@pytest.mark.parametrize("name", experiments())
def test_a_seeds_values_do_not_depend_on_its_batch(quick_config, name):
    module, chosen = run_module(name), section(name, quick_config[name], name)
    together = module.run(chosen, Seeds(1000, range(4, 6)))
    xr.testing.assert_identical(
        together.isel(seed=[1]), module.run(chosen, Seeds(1000, range(5, 6)))
    )
