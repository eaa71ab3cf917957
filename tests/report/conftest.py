"""A small report on an experiment of a user's own, whose data are made up to give every verdict."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from neuraltd.analysis import draw, judge
from neuraltd.records import write_json
from neuraltd.report import main as report
from neuraltd.storage import save

LEVELS = {"td": 1.0, "greedy_gq": 40.0, "mine": 1.0}


def race(levels, seeds=12, **settings):
    """Errors that fall to each algorithm's level, with 10% of noise between runs."""
    noise = np.exp(np.random.default_rng(0).normal(0, 0.1, (seeds, len(levels), 1)))
    noise[:, -1] /= np.exp(np.median(np.log(noise[:, -1] / noise[:, 0])))  # a tie with the first
    error = np.array(list(levels.values()))[:, None] * noise * (1 + 0.5 ** np.arange(30))
    dims = "seed", "algorithm", "episode"
    settings = {"seeds": seeds, "discount": 0.9, "step": 0.1, "spare": 1, "bias": 0} | settings
    return xr.Dataset(
        {"error": (dims, error), "diverged": (dims[:2], np.zeros(error.shape[:2], bool))},
        {"seed": np.arange(seeds), "algorithm": list(levels), "episode": np.arange(30)},
        {"experiment": "race", "settings": json.dumps(settings), "base_seed": 0, "key": "0f"}
        | {"library_versions": json.dumps({"neuraltd": "1.2.3"})},
    )


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """The user's folder."""
    folder = tmp_path_factory.mktemp("own")
    shutil.copytree(Path(__file__).parent / "own", folder, dirs_exist_ok=True)
    yield folder
    for name in [name for name in sys.modules if name.split(".")[0] == "experiments"]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)


@pytest.fixture(name="race")
def race_fixture():
    return lambda levels=LEVELS, **options: race(levels, **options)


@pytest.fixture(scope="package")
def reports(folder):
    """The folder of the finished report."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        save(race(LEVELS), "results/race.nc")
        figures = {name: ["race", f"reports/figures/{name}.png"] for name in ("race", "why")}
        for name, (_, png) in figures.items():
            draw.main("race", name, "results/race.nc", [png, png.replace(".png", ".rst")])
        shutil.copy("reports/figures/race.png", "reports/figures/my plot.png")
        statistics = ["reports/claims.json", "reports/summaries.json"]
        judge.main({"race": "results/race.nc"}, *statistics)
        first = json.loads(Path(statistics[0]).read_text(encoding="utf-8"))[0]
        counts = {"readings": 9, "holds": 2, "fails": 3, "undecided": 4}
        kept = {"readings": 3, "holds": 2, "fails": 1, "undecided": 0}
        write_json("summary.json", {"claims": [first | counts | {"keeping_paper": kept}]})
        plain = {"name": "my plot", "files": ["reports/figures/my plot.png"], "experiments": []}
        report.main(
            config={"race": {"step": 0.1}},
            jobs={"race": 1},
            changes={"race.step": (0.1, 0.2)},
            datasets={"race": "results/race.nc"},
            figures=figures,
            other_figures=[plain | {"caption": "A <b>plain</b> rule's figure."}],
            statistics=statistics,
            sensitivity={"summary": "summary.json", "own": False},
            output="reports/index.html",
            tables=["reports/claims.csv", "reports/claims.tex"],
        )
    return folder / "reports"
