"""The docs say what the project does."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from neuraltd.analysis.claims import REPLICATES


def test_generated_tables_equal_the_reference_and_the_models(root):
    assert "<!-- generated: " in (root / "README.md").read_text(encoding="utf-8")
    subprocess.run([sys.executable, root / "scripts/update_docs.py", "--check"], check=True)


def test_links_lead_somewhere(root):
    for page in [root / "README.md", *root.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_adding_a_figure_step_by_step(root, project):
    page = (root / "docs/adding-a-figure.md").read_text(encoding="utf-8")
    page = page.replace("two_state.nc", "random_walk.nc").replace("octopus.nc", "coin.nc")
    steps = re.findall(r"(?:(?:Append to|Create) `(.+)`:\n\n)?```(\w+)\n((?s:.*?))```", page)
    trained = set()
    for file, language, text in steps:
        if file:
            (project.root / file).parent.mkdir(exist_ok=True)
            project.append(file, "\n\n" + text)
        if file == "config.yaml":
            assert "no rule draws @figure corrections" in project.run("--dry-run", fails=True)
        for command in text.splitlines() if language == "sh" else []:
            jobs = project.jobs(*shlex.split(command.removeprefix("envs/run snakemake ")))
            trained |= {job for job in jobs if " " in job}
    assert trained == {f"corrections-{method} 0-9" for method in ("semi", "full", "corrected")}
    assert "nothing moved" in (project.root / "logs/verify/corrections.log").read_text()
    report = (project.root / "reports/index.html").read_text(encoding="utf-8")
    assert "as a histogram of all its values" in report and "figure-corrections" in report
    claim = json.loads((project.root / "reports/claims.json").read_bytes())[-1]
    assert (claim["id"], claim["verdict"]) == ("corrections.beats_full", REPLICATES)

    jobs = project.jobs("--dry-run", "--config", "experiments=corrections", "seed=1")
    assert "draw_corrections" in jobs and not {"both_tasks", "coin 0-2"} & jobs


def test_the_example_project_runs_as_a_module(root, tmp_path):
    folder = shutil.copytree(root / "examples/own_project", tmp_path / "mine")
    command = [sys.executable, "-c", "from neuraltd.cli import main; main()", "reproduce"]
    command += ["--config", "outdir=out", "random_walk={steps: 2000}"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.startswith("Using this folder's Snakefile and config.yaml.")
    assert " s left" in run.stderr and "The report is out/reports/index.html" in run.stderr
    assert [file.name for file in folder.glob("out/results/*.nc")] == ["random_walk.nc"]
    report = (folder / "out/reports/index.html").read_text(encoding="utf-8")
    assert "final values on the random walk" in report and "TD ends nearer" in report


def test_the_python_in_the_manual_runs(root, quick, tmp_path, monkeypatch):
    (tmp_path / "results").symlink_to(quick.root / "quick/results")
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in ("api.md", "datasets.md"):
        text = (root / "docs" / page).read_text(encoding="utf-8")
        for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            if "stable_baselines3" not in code:  # not a dependency
                exec(code, names)
    assert names["again"]([19]) == pytest.approx(-1, abs=0.01)
