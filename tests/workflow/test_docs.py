"""The docs say what the project does."""

import json
import re
import shlex
import subprocess
import sys

import pytest


def test_generated_tables_equal_the_reference_and_the_models(root):
    assert "<!-- generated: verdicts -->" in (root / "README.md").read_text(encoding="utf-8")
    subprocess.run([sys.executable, root / "scripts/update_docs.py", "--check"], check=True)


def test_links_lead_somewhere(root):
    for page in [root / "README.md", *root.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_adding_a_figure_to_the_letter(root, project):
    page = (root / "docs/adding-a-figure.md").read_text(encoding="utf-8")
    steps = re.findall(r"(?:(?:Append to|Create) `(.+)`:\n\n)?```\w+\n((?s:.*?))```", page)
    trained = set()
    for file, text in steps:
        if file:
            (project.root / file).parent.mkdir(exist_ok=True)
            project.append(file, "\n\n" + text)
            continue
        for command in text.splitlines():
            jobs = project.jobs(*shlex.split(command.removeprefix("envs/run snakemake ")))
            trained |= {job for job in jobs if " " in job and not job.endswith(" 0-0")}  # no probes
    assert trained == {"corrections 0-4", "corrections 5-9"}
    assert "corrections.error" in (project.root / "logs/verify.log").read_text(encoding="utf-8")
    report = (project.root / "reports/index.html").read_text(encoding="utf-8")
    assert "figure-two_state_endings" in report and "figure-corrections" in report
    claims = json.loads((project.root / "reports/claims.json").read_text(encoding="utf-8"))
    assert claims[-1]["id"] == "corrections.beats_residual" and claims[-1]["runs"] == 20


def test_nothing_selects_a_method_by_keyword(root):
    """xarray takes `.sel(method=…)` as its own option, and may silently select nothing."""
    keyword = re.compile(r'\.sel\([^(){}]*\bmethod=(?!"nearest"|…)')
    files = [*root.glob("src/**/*.py"), *root.glob("docs/*.md")]
    assert [str(file) for file in files if keyword.search(file.read_text(encoding="utf-8"))] == []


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
