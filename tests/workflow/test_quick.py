"""The whole workflow at small scale."""

import json
import os
import re
import shutil

import numpy as np
import pytest
import xarray as xr
from playwright.sync_api import sync_playwright

from neuraltd.analysis.claims import Summary
from neuraltd.analysis.declarations import Animation, Plot, declared
from neuraltd.analysis.judge import judged
from neuraltd.config.checked import experiments
from neuraltd.storage import settings_of

QUICK = ["--configfile", "workflow/quick.yaml"]


def read(quick, file):
    return (quick.root / "quick" / file).read_text(encoding="utf-8")


@pytest.mark.parametrize("experiment", experiments())
def test_datasets_describe_themselves(quick, quick_config, experiment):
    data = quick.data(experiment, "quick")
    assert data.sizes["seed"] == settings_of(data)["seeds"] == quick_config[experiment]["seeds"]
    assert {"base_seed", "code_hash", "library_versions", "format_version"} <= set(data.attrs)
    assert all(variable.attrs["long_name"] for variable in data.variables.values())
    assert all("seed" in v.dims and v.encoding["zlib"] for v in data.data_vars.values())
    assert experiment in declared(experiment, Plot)
    for name in declared(experiment, Plot):
        for kind in ("png", "pdf"):
            assert (quick.root / f"quick/reports/figures/{name}.{kind}").stat().st_size > 5_000


def test_it_writes_under_quick_alone_and_matches_its_reference(quick):
    assert not (quick.root / "results").exists()
    assert "nothing moved" in quick.run("verify", *QUICK, "--nolock")


def test_too_few_seeds_give_no_verdict(quick):
    claims = json.loads(read(quick, "reports/claims.json"))
    assert {claim["verdict"] for claim in claims} == {"inconclusive"}
    fields = {"id", "experiment", "statement", "estimate", "interval", "threshold", "diverged"}
    assert all(fields <= set(claim) and claim["runs"] > 0 for claim in claims)


@pytest.mark.parametrize("experiment", experiments())
def test_figures_and_claims_bear_divergence_in_some_seeds(quick, experiment):
    data = quick.data(experiment, "quick")
    lost = data.seed == 0
    for name, variable in data.data_vars.items():
        if variable.dtype.kind == "f":
            data[name] = variable.where(~lost)
    data["diverged"] = data.diverged | lost
    for plot in declared(experiment, Plot).values():
        plot.draw(data).draw_without_rendering()
    for reel in declared(experiment, Animation).values():
        frames = reel.frames(data)
        assert frames is None or np.isfinite(frames.outlines).all()
    records = [judged(experiment, *item, data) for item in declared(experiment, Summary).items()]
    json.dumps(records, allow_nan=False)
    assert any(condition["diverged"] for r in records for condition in r["conditions"])


def test_everything_renders_from_a_single_seed_that_diverges(quick, root):
    quick.run("--nolock", "--configfile", "workflow/quick.yaml", root / "tests/data/diverging.yaml")
    for experiment in ("two_state", "beta_grid", "octopus", "baird", "convergence", "cartpole"):
        assert quick.data(experiment, "diverging").diverged.any(), experiment
    page = (quick.root / "diverging/reports/index.html").read_text(encoding="utf-8")
    assert "<td>1/1</td>" in page
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r"<[^>]*>", " ", page))


def test_sensitivity_counts_readings_and_reruns_the_favourites(quick):
    quick.run("sensitivity", *QUICK, "--nolock")
    points = xr.load_dataset(quick.root / "quick/results/sensitivity.nc").to_dataframe()
    claims = json.loads(read(quick, "reports/sensitivity.json"))["claims"]
    main = json.loads(read(quick, "reports/claims.json"))
    assert {c["id"] for c in claims} == {c["id"] for c in main if c["source"] != "ours"}
    for claim in claims:
        assert ((points.claim == claim["id"]) & ~points.fresh).sum() == claim["readings"]
    again = [claim for claim in claims if claim["fresh"]]
    assert len(again) == points.fresh.sum() > 0
    assert any(claim["fresh"]["estimate"] != claim["favourite"]["estimate"] for claim in again)
    assert read(quick, "reports/sensitivity.html").count("<img") == len(claims)


def test_snakemakes_own_report_has_captions_and_refuses_stale_figures(project):
    project.run("--report", "report.html")
    title = declared("two_state", Plot)["two_state"].title
    assert title in (project.root / "report.html").read_text(encoding="utf-8")
    project.append("src/neuraltd/experiments/two_state/analysis.py", "# edited\n")
    assert "out of date" in project.run("--report", "stale.html", fails=True)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_in_a_browser(quick, width):
    chromium = os.getenv("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no chromium on PATH; install it, or name it in $CHROMIUM")
    file = quick.root / "quick/reports/index.html"
    assert file.stat().st_size < 15e6
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": width, "height": 740}, offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
        assert page.locator("#changes").bounding_box()["y"] < 50
        assert page.locator("#verdicts").bounding_box()["y"] < 370
        claims = json.loads(read(quick, "reports/claims.json"))
        assert page.locator("#verdicts a").count() == len(claims)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")
        broken = "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length"
        assert page.evaluate(broken) == 0
        tip = "document.querySelector('.moving').animatedPoints.getItem(10).y"
        page.wait_for_function(f"{tip} != {page.evaluate(tip)}", timeout=20_000)
