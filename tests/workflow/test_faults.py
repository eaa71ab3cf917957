"""Interruptions, damage and bad settings lose nothing, and say what happened."""

import os
import resource
import signal
import time

import psutil
import pytest
import xarray as xr

TWO_STATE = "results/two_state.nc"
SIX_JOBS = ["--config", "two_state={seeds: 6, batch: 1}"]


def batches(project):
    return {f: f.stat().st_mtime_ns for f in project.root.glob("results/jobs/two_state-*/[0-9]*")}


def recover(project, *arguments):
    """The README's recovery command."""
    project.run("--unlock")
    project.run("--rerun-incomplete", *arguments)


def running_job(snakemake):
    for child in psutil.Process(snakemake.pid).children(recursive=True):
        try:
            if child.cmdline()[-1:] == ["neuraltd.pipeline.job"]:
                return child
        except psutil.Error:
            continue
    return None


@pytest.mark.parametrize("fault", ["ctrl-c", "job killed", "snakemake killed"])
def test_recovery_keeps_finished_jobs_and_gives_the_same_values(project, fault):
    expected = project.data("two_state")
    arguments = [TWO_STATE, "--config", "two_state={batch: 1}"]
    snakemake = project.start(*arguments, cores=1, start_new_session=True)
    for line in snakemake.stdout:
        if line.startswith("Finished jobid"):
            break
    finished = batches(project)
    while not (job := running_job(snakemake)):
        assert snakemake.poll() is None
        time.sleep(0.02)
    if fault == "job killed":
        job.kill()
    else:
        os.killpg(snakemake.pid, signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
    snakemake.communicate(timeout=120)
    assert snakemake.returncode != 0

    recover(project, *arguments)
    assert len(finished) == 2 and finished.items() < batches(project).items()
    xr.testing.assert_identical(project.data("two_state"), expected)


def test_a_write_that_runs_out_of_room_leaves_no_partial_file(project):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    expected, before = project.data("two_state"), batches(project)
    arguments = [TWO_STATE, "--config", "two_state={seeds: 40, batch: 40}"]
    assert "Is the disk full?" in project.run(*arguments, fails=True, preexec_fn=little_room)
    assert batches(project) == before and not list(project.root.rglob(".partial*"))
    recover(project, *arguments)
    xr.testing.assert_equal(project.data("two_state").isel(seed=slice(3)), expected)


def test_a_truncated_dataset_is_rebuilt_and_a_truncated_batch_is_named(project):
    expected = project.data("two_state")
    (batch,) = batches(project)
    for file in (project.root / TWO_STATE, batch):
        os.truncate(file, 2000)
    output = project.run(TWO_STATE, fails=True)
    assert f"{batch.name} is damaged" in output and "Traceback" not in output
    project.run(TWO_STATE)
    xr.testing.assert_identical(project.data("two_state"), expected)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("two_state={epsiodes: 5}", "two_state.epsiodes: no such setting. The nearest is 'epis"),
        ("baird={discount: '0,9'}", "baird.discount: '0,9' is refused (write numbers with a dec"),
    ],
)
def test_a_bad_setting_is_one_line_and_starts_no_job(project, override, message):
    notice, line = project.run("--config", override, fails=True).splitlines()
    assert notice.startswith("Config file") and line.startswith(message)


def test_source_edited_during_a_run_is_not_stored_under_the_old_name(project):
    snakemake = project.start(TWO_STATE, *SIX_JOBS, cores=1)
    for line in snakemake.stdout:
        if line.startswith("Finished jobid"):
            break
    project.append("src/neuraltd/experiments/two_state/run.py", "# edited\n")
    output, _ = snakemake.communicate(timeout=120)
    assert snakemake.returncode != 0 and "The source has changed" in output


def test_a_key_set_twice_is_refused(project):
    project.append("config.yaml", "seed: 3\n")
    assert "'seed' is set twice, on lines 2 and" in project.run(fails=True)
