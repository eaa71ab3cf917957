"""The parts of the workflow that need no Snakemake."""

import json
from collections import Counter

import numpy as np
import pytest
import xarray as xr

from neuraltd.cli import snakemake_arguments
from neuraltd.errors import UserError
from neuraltd.experiments.octopus import run as octopus
from neuraltd.pipeline.batches import is_intact, save_batch
from neuraltd.pipeline.gather import joined, swept
from neuraltd.pipeline.progress import seconds_left
from neuraltd.pipeline.trainings import trainings_of
from neuraltd.seeds import Seeds
from neuraltd.storage import settings_of


def batch(folder, method, seed=0, **variables):
    data = xr.Dataset(variables, {"seed": [seed]})
    data = data.assign_coords(algorithm=[method]) if "algorithm" in data.dims else data
    attrs = {"experiment": "x", "settings": json.dumps({"methods": [method]}), "code_hash": ""}
    save_batch(data.assign_attrs(attrs), file := folder / method / f"{seed}-{seed}.nc")
    return str(file)


def weights(*values):
    return ("algorithm", "seed", "weight"), [[list(values)]]


def test_methods_may_differ_in_their_sizes_and_variables(tmp_path):
    truth = "seed", [5.0]
    files = [
        batch(tmp_path, "random", random_score=("seed", [9.0])),
        batch(tmp_path, "wide", w=weights(1.0, 2.0), truth=truth),
        batch(tmp_path, "a", w=weights(3.0), truth=truth, own=(("algorithm", "seed"), [[4.0]])),
    ]
    data = joined(files)
    assert list(data) == ["w", "truth", "own", "random_score"]
    assert list(data.algorithm) == ["wide", "a"] and data.truth.dims == ("seed",)
    np.testing.assert_array_equal(data.w[:, 0], [[1, 2], [3, np.nan]])
    np.testing.assert_array_equal(data.own[:, 0], [np.nan, 4])
    with pytest.raises(UserError, match="needs the dimension `algorithm`"):
        joined([*files, batch(tmp_path, "b", w=weights(3.0), truth=("seed", [6.0]))])


def test_the_arm_in_parts_gives_the_dataset_of_one_training(quick, quick_config):
    settings = octopus.Settings(**quick_config["octopus"])
    assert len(trainings_of("octopus", settings, 0)) == 2 * 3 + 2
    whole, data = (
        octopus.run(settings, Seeds(0, range(settings.seeds))),
        quick.data("octopus", "quick"),
    )
    xr.testing.assert_equal(data.drop_vars("seed"), whole.drop_vars("seed"))
    assert settings_of(data)["actions"] == settings.actions


def test_any_flipped_bit_or_another_name_is_damage(tmp_path):
    batch(tmp_path, "td", w=weights(1.0))
    whole = (file := tmp_path / "td/0-0.nc").read_bytes()
    assert is_intact(file)
    for at in range(0, len(whole), 97):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert not is_intact(file)
    file.write_bytes(whole)
    assert not is_intact(file.parent.rename(tmp_path / "other") / file.name)


def test_a_sweep_puts_each_reading_in_its_place(tmp_path):
    grid = [{"w": w, "coding": coding} for w in (0.3, 0.1) for coding in ("z", "a", [1, 2])]
    sources = [
        {"choices": choices, "batches": [batch(tmp_path / str(at), "td", w=weights(at))]}
        for at, choices in enumerate(grid)
    ]
    data = swept("s", {"design": "all", "score": ""}, sources)
    assert json.loads(data.attrs["swept"]) == ["w_setting", "coding"]
    assert data.w.sel(w_setting=0.1, coding="a").item() == 4
    data = swept("s", {"design": "sample", "score": "w"}, sources[1:])
    assert data.w.sel(reading="w = 0.1, coding = z").item() == 3


def test_the_time_left_shares_each_rules_mean_among_the_running_jobs():
    waiting, finished = Counter(train=3, gather=5), {"train": [10.0, 30.0]}
    assert seconds_left(waiting, [("train", 6.0)], finished) == (3 * 20 + 5 * 2 + 14) / 2


def test_reproduce_leaves_a_profiles_cores_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.yaml").write_text("cores: 3\n")
    assert snakemake_arguments(["reproduce"])[:2] == ["--cores", "all"]
    assert "--cores" not in snakemake_arguments(["reproduce", "--profile", "mine"])
