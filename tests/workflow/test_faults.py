"""Interruptions, damage and bad settings lose nothing, and say what happened."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import netCDF4
import pytest
import xarray as xr

COIN = "results/coin.nc"
# The job of seed 1 says that it has begun, and then waits for as long as the file `wait` exists.
PAUSE = """
import os, time
toss = run
def run(settings, seeds):
    while seeds.indices[0] == 1 and os.path.exists("wa" + "it"):
        with open("beg" + "un", "w") as file:
            file.write(str(os.getpid()))
        time.sleep(0.05)
    return toss(settings, seeds)
"""
SINGLY = [COIN, "--config", "coin={batch: 1}"]


def batches(project):
    return {f: f.stat().st_mtime_ns for f in project.root.glob("results/jobs/coin-*/[0-9]*.nc")}


def paused(project):
    """A run in which seed 1 waits and seeds 0 and 2 are done, and the waiting job's process."""
    project.append("experiments/coin/run.py", PAUSE)
    (project.root / "wait").touch()
    # A shell's background job ignores Ctrl-C, and its children inherit that.
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    snakemake = project.start(*SINGLY, "--local-cores", 2, start_new_session=True, **heeding)
    next(line for line in snakemake.stdout if line.startswith("2 of 4 steps"))
    begun = project.root / "begun"
    while not (pid := begun.exists() and begun.read_text()):
        assert snakemake.poll() is None
        time.sleep(0.02)
    return snakemake, int(pid)


def recover(project, *arguments):
    """The README's recovery command."""
    project.run("--unlock")
    project.run("--rerun-incomplete", *arguments)


@pytest.mark.parametrize("fault", ["ctrl-c", "job killed", "snakemake killed"])
def test_recovery_keeps_finished_jobs_and_gives_the_same_values(project, fault):
    expected = project.data("coin")
    snakemake, job = paused(project)
    finished = batches(project)
    if fault == "job killed":
        os.kill(job, signal.SIGKILL)
    else:
        os.killpg(snakemake.pid, signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
    snakemake.communicate(timeout=120)
    assert snakemake.returncode != 0

    (project.root / "wait").unlink()
    recover(project, *SINGLY)
    assert len(finished) == 3 and finished.items() < batches(project).items()
    xr.testing.assert_equal(project.data("coin"), expected)


def test_a_write_that_runs_out_of_room_leaves_no_partial_file(project):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    before = batches(project)
    arguments = [COIN, "--config", "coin={steps: 1e6}"]
    assert "Is the disk full?" in project.run(*arguments, fails=True, preexec_fn=little_room)
    assert batches(project) == before and not list(project.root.rglob(".partial*"))
    project.run(*arguments)
    assert project.data("coin").sizes["toss"] == 10**6


def test_damage_is_redone_and_an_open_batch_is_left_alone(project):
    expected = project.data("random_walk")
    edited, intact = sorted(project.root.glob("results/jobs/random_walk-*/0-2.nc"))
    with netCDF4.Dataset(edited, "a") as batch:
        batch["error"][0, 0] = 0
    os.truncate(project.root / "results/random_walk.nc", 2000)
    with netCDF4.Dataset(intact):
        assert project.jobs("results/random_walk.nc") == {"random_walk-residual 0-2", "gather"}
    xr.testing.assert_identical(project.data("random_walk"), expected)


def test_prune_lists_first_and_keeps_committed_batches_and_a_run_in_progress(project, tmp_path):
    original = (project.root / "experiments/coin/run.py").read_text()
    committed = set(project.root.glob("results/jobs/*/*"))
    snakemake, _ = paused(project)
    (project.root / "experiments/coin/run.py").write_text(original)
    (mine := project.root / "results/jobs/notes.txt").touch()
    everything = set(project.root.glob("results/jobs/*/*"))
    listing = project.run("prune", "--config", "seed=1")
    assert "/2-2.nc\n" in listing and "would remove these 4 unused files" in listing
    assert "A run is using" in project.run("prune_listed", fails=True)
    assert set(project.root.glob("results/jobs/*/*")) == everything
    (project.root / "wait").unlink()
    snakemake.communicate(timeout=120)

    (spaced := tmp_path / "my python").symlink_to(sys.prefix)
    command = [spaced / "bin" / Path(sys.executable).name, "-m", "snakemake", "--cores", "1"]
    subprocess.run([*command, "prune_listed", "--config", "seed=1"], cwd=project.root, check=True)
    left = set(project.root.glob("results/jobs/*/*"))
    assert {file.name for file in left - committed} == {"1-1.nc", "1-1.nc.sha256"}  # not listed
    assert committed < left and mine.exists()


def test_prune_keeps_the_batches_of_a_config_file(project):
    (project.root / "small.yaml").write_text("coin: {steps: 5}\n")
    project.run(COIN, "--configfile", "small.yaml")
    listing = project.run("prune", "--configfile", "small.yaml", "--config", "seed=1")
    assert "these 0 unused files" in listing


def test_a_bad_setting_is_one_line_and_starts_no_job(project):
    (project.root / "tabs.json").write_text(json.dumps({"coin": {"stpes": 5}}, indent="\t"))
    notice, line = project.run("--configfile", "tabs.json", fails=True).splitlines()
    assert "profile" in notice and line == "coin.stpes: no such setting. The nearest is 'steps'."


def test_scores_too_large_for_memory_are_refused_before_any_job(new_project):
    huge = "two_state={seeds: 10000, episodes: 1e6, methods: [td, greedy_gq]}"
    output = new_project(["two_state"]).run("--config", huge, fails=True)
    assert "two_state: its dataset would take 160.0 GB" in output
    assert "Traceback" not in output and "rule train" not in output


def test_a_dataset_too_large_for_memory_is_refused_by_its_first_job(project):
    huge = '\n    return xr.Dataset({"won": ("seed", [0] * 3), "x": ("toss", HUGE)})\n    draws ='
    project.edit("experiments/coin/run.py", "\n    draws =", huge)
    project.append(
        "experiments/coin/run.py", "import numpy\nHUGE = numpy.broadcast_to(0.0, 10**9)\n"
    )
    output = project.run(COIN, "--config", "coin={seeds: 3000}", cores=1, fails=True)
    assert "coin: its dataset would take 8,000.0 GB" in output and "Traceback" not in output


def test_source_edited_during_a_run_is_not_stored_under_the_old_name(project):
    project.append("experiments/coin/run.py", PAUSE)
    snakemake = project.start(*SINGLY, cores=1)
    next(line for line in snakemake.stdout if line.startswith("Job stats"))
    project.append("payout.py", "EDITED = True\n")
    output, _ = snakemake.communicate(timeout=120)
    assert snakemake.returncode != 0 and "The source has changed" in output


def test_a_plug_in_that_nothing_names_is_refused(project):
    hidden = "from neuraltd import plugins\nplugins.find('rules', 'resid' + 'ual')\n"
    project.append("experiments/coin/run.py", hidden)
    assert "coin loaded the plug-in residual" in project.run(COIN, fails=True)
