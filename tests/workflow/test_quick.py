"""The whole workflow at small scale."""

import html
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from snakemake.utils import update_config

from neuraltd.analysis import judge
from neuraltd.analysis.claims import Claim, Summary
from neuraltd.analysis.declarations import Animation, Plot, declared
from neuraltd.analysis.draw import draw_figure
from neuraltd.analysis.judge import judged
from neuraltd.analysis.verdicts import DEPENDS, FAILS, INCONCLUSIVE, REPLICATES
from neuraltd.config.checked import experiments, resolved, run_module
from neuraltd.report import main as report
from neuraltd.seeds import Seeds
from neuraltd.storage import save, settings_of

QUICK = ["--configfile", "workflow/quick.yaml"]
UNREADABLE = r"\b(nan|inf|None(?! of| keeps))\b|e\+\d"


def read(quick, file):
    return (quick.root / "quick" / file).read_text(encoding="utf-8")


@pytest.mark.parametrize("experiment", experiments())
def test_datasets_describe_themselves(quick, quick_config, experiment):
    data = quick.data(experiment, "quick")
    assert data.sizes["seed"] == settings_of(data)["seeds"] == quick_config[experiment]["seeds"]
    assert {"base_seed", "code_hash", "library_versions", "format_version"} <= set(data.attrs)
    assert all(variable.attrs["long_name"] for variable in data.variables.values())
    numeric = [variable for variable in data.data_vars.values() if variable.dtype.kind in "biuf"]
    assert all("seed" in variable.dims and variable.encoding["zlib"] for variable in numeric)
    assert declared(experiment, Plot)
    for name in declared(experiment, Plot):
        png = quick.root / f"quick/reports/figures/{name}.png"
        assert min(png.stat().st_size, png.with_suffix(".narrow.png").stat().st_size) > 5_000
        pdf = png.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
        assert pd.read_csv(png.with_suffix(".csv"), usecols=["y"]).y.count() > 1


def test_it_writes_under_quick_alone_and_matches_its_reference(quick):
    assert not (quick.root / "results").exists()
    assert "nothing moved" in quick.run("verify", *QUICK, "--nolock")


def test_every_kind_of_verdict_occurs_and_too_few_seeds_give_none(quick):
    claims = json.loads(read(quick, "reports/claims.json"))
    assert {claim["verdict"] for claim in claims} == {REPLICATES, FAILS, DEPENDS, INCONCLUSIVE}
    assert {claim["verdict"] for claim in claims if claim["seeds"] < 10} == {INCONCLUSIVE}
    assert [claim["id"] for claim in claims if not claim["runs"]] == []


def test_declarations_are_complete_and_name_one_another_rightly():
    claims = {f"{e}.{n}": c for e in experiments() for n, c in declared(e, Claim).items()}
    plots = {name: plot for e in experiments() for name, plot in declared(e, Plot).items()}
    for name, claim in claims.items():
        assert claim.ours or claim.section, name
        assert not claim.figure or claim.figure in plots, name
        assert not re.fullmatch(r"\w+\.\w+", claim.cause) or claims[claim.cause].ours, name
    for name, plot in plots.items():
        assert plot.alt not in (plot.title, plot.shows), name
        assert set(plot.explains) <= set(claims), name


def test_the_committed_settings_leave_out_no_condition(root):
    reference = json.loads((root / "reports/expected.json").read_text(encoding="utf-8"))
    assert [claim["id"] for claim in reference["claims"] if claim["left_out"]] == []


@pytest.mark.parametrize("experiment", experiments())
def test_figures_and_claims_bear_divergence_in_some_seeds(quick, experiment):
    data = quick.data(experiment, "quick")
    lost = data.seed == 0
    for name, variable in data.data_vars.items():
        if variable.dtype.kind == "f" and re.search("error|loss|distance|weights", name):
            data[name] = variable.where(~lost, np.nan if "weights" in name else np.inf)
    data["diverged"] = data.diverged | lost
    for plot in declared(experiment, Plot).values():
        plot.draw(data).draw_without_rendering()
    for reel in declared(experiment, Animation).values():
        frames = reel.frames(data)
        assert frames is None or np.isfinite(frames.outlines).all()
    records = [judged(experiment, *item, data) for item in declared(experiment, Summary).items()]
    json.dumps(records, allow_nan=False)
    assert any(condition["diverged"] for r in records for condition in r["conditions"])


@pytest.mark.parametrize("experiment", experiments())
def test_everything_renders_from_a_single_seed_that_diverges(quick, root, tmp_path, experiment):
    config = {}
    for file in ("config.yaml", "workflow/quick.yaml", "tests/data/diverging.yaml"):
        update_config(config, yaml.safe_load((root / file).read_text(encoding="utf-8")))
    module = run_module(experiment)
    settings = module.Settings(**resolved(config)[experiment] | {"seeds": 1, "batch": 1})
    data = module.run(settings, Seeds(0, range(1))).assign_coords(seed=[0])
    data.attrs = quick.data(experiment, "quick").attrs | data.attrs
    data.attrs["settings"] = settings.model_dump_json()
    assert data.diverged.any()
    for name, plot in declared(experiment, Plot).items():
        draw_figure(data, name).draw_without_rendering()
        assert not plot.concludes or not re.search(UNREADABLE, plot.concludes(data))
    datasets = {experiment: str(tmp_path / "runs.nc")}
    save(data, datasets[experiment])
    statistics = [tmp_path / "claims.json", tmp_path / "summaries.json"]
    judge.main(datasets, *statistics)
    none, page = {"summary": tmp_path / "none.json", "own": False}, tmp_path / "index.html"
    tables = [tmp_path / "claims.csv", tmp_path / "claims.tex"]
    report.main(None, {experiment: 1}, {}, datasets, {}, [], statistics, none, page, tables)
    text = re.sub(r"<[^>]*>", " ", page.read_text(encoding="utf-8"))
    assert not re.search(UNREADABLE, text)


def test_sensitivity_counts_readings_and_reruns_the_favourites(quick):
    quick.run("sensitivity", *QUICK, "--nolock")
    points = xr.load_dataset(quick.root / "quick/results/sensitivity.nc").to_dataframe()
    claims = json.loads(read(quick, "reports/sensitivity.json"))["claims"]
    main = json.loads(read(quick, "reports/claims.json"))
    theirs = {claim["id"] for claim in main if claim["source"] != "ours"}
    assert {claim["id"] for claim in claims} >= theirs
    for claim in claims:
        assert ((points.claim == claim["id"]) & ~points.fresh).sum() == claim["readings"]
        assert claim["holds"] + claim["fails"] + claim["undecided"] == claim["readings"]
    again = [claim for claim in claims if claim["fresh"]]
    assert len(again) == points.fresh.sum() > 0
    assert any(claim["fresh"]["estimate"] != claim["favourite"]["estimate"] for claim in again)
    assert read(quick, "reports/sensitivity.html").count("<img") == len(claims)


def test_snakemakes_own_report_has_captions(project):
    project.run("--report", "report.html")
    assert "Error of each method" in (project.root / "report.html").read_text(encoding="utf-8")


def test_the_commands_on_the_page_run_as_printed(project):
    """They name this very run, so they find nothing to do. `envs/run` installs nothing here."""
    (project.root / "envs/run").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m "$@"\n')
    project.run("--config", "outdir=it's mine", "random_walk={steps: 7}", "figure_width=4")
    page = (project.root / "it's mine/reports/index.html").read_text(encoding="utf-8")
    blocks = re.findall(r'<code class="(shell|python)">(.*?)</code>', page, re.DOTALL)
    assert [kind for kind, _ in blocks] == ["shell"] * 3 + ["python"]
    for kind, text in blocks:
        command = ["sh" if kind == "shell" else sys.executable, "-c", html.unescape(text)]
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
        assert kind == "python" or "Nothing to be done" in done.stdout + done.stderr
    assert (project.root / "figure.pdf").stat().st_size > 5_000


def test_the_whole_report_in_a_browser(quick, chromium, tmp_path):
    """A copy of reports/, on a laptop and on the narrowest phone."""
    folder = shutil.copytree(quick.root / "quick/reports", tmp_path / "copy")
    page = chromium.new_page(viewport={"width": 1280, "height": 740}, offline=True)
    page.goto((folder / "index.html").as_uri())
    assert page.locator("#changes").bounding_box()["y"] < 50
    assert [paper.bounding_box()["y"] < 370 for paper in page.locator("#answer h2").all()] == [1, 1]
    claims = json.loads(read(quick, "reports/claims.json"))
    charted = page.eval_on_selector_all(".chart a", "links => links.map(a => a.hash.slice(1))")
    assert set(charted) >= {claim["id"] for claim in claims if claim["source"] != "ours"}
    assert all(page.locator(f'[id="{claim["id"]}"]').count() == 1 for claim in claims)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")
    inner = "[...document.querySelectorAll('a[href^=\"#\"]')]"
    assert page.evaluate(f"{inner}.every(a => document.getElementById(a.hash.slice(1)))")
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    for width in (1280, 320):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
