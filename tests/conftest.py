"""Scratch copies of the project, driven through the real `snakemake` command."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import settings
from snakemake.utils import update_config

from neuraltd.config.checked import resolved
from neuraltd.config.nested import merged
from neuraltd.storage import load_runs

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def read_yaml(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@dataclass
class Project:
    root: Path

    @classmethod
    def copy(cls, root, experiments=None):
        """The whole project or, at quick scale in config.yaml itself, with some experiments."""
        for folder in ("src", "workflow", "envs", "docs", "profiles"):
            shutil.copytree(ROOT / folder, root / folder)
        (root / "reports").mkdir()
        for file in [ROOT / "Snakefile", ROOT / "config.yaml", *ROOT.glob("reports/expected*")]:
            shutil.copy(file, root / file.relative_to(ROOT))
        if experiments:
            config = read_yaml(ROOT / "config.yaml")
            update_config(config, read_yaml(ROOT / "workflow/quick.yaml"))
            config |= {"outdir": ".", "reference": "expected.json", "experiments": experiments}
            (root / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return cls(root)

    @classmethod
    def toy(cls, root):
        """A checkout with two tiny experiments in numpy in place of ours, so that it starts fast.

        They are the example project's `random_walk`, and `coin` from tests/data/toy.
        """
        project = cls.copy(root)
        for run in list(root.glob("src/neuraltd/experiments/*/run.py")):
            shutil.rmtree(run.parent)
        for rules in root.glob("workflow/rules/*.smk"):
            if rules.stem not in ("common", "training", "report", "sensitivity"):
                rules.write_text("")
        for reference in root.glob("reports/expected*"):
            reference.unlink()
        for folder in ("experiments", "rules"):
            shutil.copytree(ROOT / "examples/own_project" / folder, root / folder)
        shutil.copytree(ROOT / "tests/data/toy", root, dirs_exist_ok=True)
        return project

    def start(self, *arguments, cores=2, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", "--cores", str(cores), *map(str, arguments)],
            cwd=self.root,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, fails=False, **options):
        """What the command printed."""
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=1200)
        assert (process.returncode != 0) == fails, output[-6000:]
        return output

    def jobs(self, *arguments, **options):
        """The jobs that ran: rules by name, and training as `experiment-method first-last`."""
        output = self.run(*arguments, **options)
        trained = re.findall(r"^ +output: .*jobs/(\S+)-\w+/(\d+-\d+)\.nc$", output, re.MULTILINE)
        rules = set(re.findall(r"^(?:local)?rule (\w+):$", output, re.MULTILINE))
        return rules - {"train", "all"} | {" ".join(batch) for batch in trained}

    def edit(self, file, old, new):
        path = self.root / file
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")

    def append(self, file, text):
        with (self.root / file).open("a", encoding="utf-8") as opened:
            opened.write(text)

    def data(self, experiment, outdir="."):
        return load_runs(self.root / outdir / "results" / f"{experiment}.nc")


def built_once(tmp_path_factory, name, build):
    """A project that all of pytest's worker processes share."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (base / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (base / f"{name}.done").exists():
            shutil.rmtree(base / name, ignore_errors=True)
            build(base / name)
            (base / f"{name}.done").touch()
    return Project(base / name)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def committed():
    """config.yaml, with every section written out."""
    return resolved(read_yaml(ROOT / "config.yaml"))


@pytest.fixture(scope="session")
def quick_config():
    files = ROOT / "config.yaml", ROOT / "workflow/quick.yaml"
    return resolved(merged(*map(read_yaml, files)))


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The whole project after the quick workflow. Tests leave its results as they are."""

    def build(root):
        Project.copy(root).run("--configfile", "workflow/quick.yaml")

    return built_once(tmp_path_factory, "quick", build)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The toy project, fully built."""

    def build(root):
        Project.toy(root).run()

    return built_once(tmp_path_factory, "finished", build)


@pytest.fixture
def project(finished, tmp_path):
    """A copy of `finished` for one test to change, in a folder with an awkward name."""
    return Project(shutil.copytree(finished.root, tmp_path / "my répliqué"))


@pytest.fixture
def new_project(tmp_path):
    return lambda experiments: Project.copy(tmp_path / "project", experiments)


@pytest.fixture
def chromium():
    browsers = pytest.importorskip("playwright.sync_api")
    program = os.getenv("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no chromium on PATH; install it, or name it in $CHROMIUM")
    with browsers.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
