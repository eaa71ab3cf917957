"""Exactly the work that a change calls for is done again."""

import json
import shutil
import subprocess

import pytest
import xarray as xr

from neuraltd.storage import settings_of

TWO_STATE = "results/two_state.nc"
SOURCE = "src/neuraltd"


def trained(jobs):
    return {job for job in jobs if " " in job}


def test_dates_line_ends_and_comments_change_nothing(project):
    assert project.jobs() == set()
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=true"]
    tracked = ["src", "workflow", "Snakefile", "config.yaml"]
    for command in (["init"], ["add", *tracked], ["commit", "-m", "x"], ["rm", "-r", *tracked]):
        subprocess.run([*git, *command], cwd=project.root, check=True, capture_output=True)
    subprocess.run([*git, "checkout", "-q", "HEAD", "--", "."], cwd=project.root, check=True)
    config = project.root / "config.yaml"
    assert b"\r\n" in config.read_bytes()
    config.write_bytes(b"\xef\xbb\xbf# a comment\r\n" + config.read_bytes())
    assert project.jobs() == set()


def test_a_setting_retrains_its_experiment_alone_and_going_back_is_free(project):
    before = project.data("two_state")
    jobs = project.jobs("--config", "two_state={alpha_v: 1e-3, episodes: 1e2}")
    assert jobs == {"two_state 0-2", "gather", "draw_two_state", "judge", "index"}
    assert settings_of(project.data("two_state"))["episodes"] == 100
    shutil.rmtree(project.root / ".snakemake")
    assert project.jobs(TWO_STATE) == {"gather"}
    xr.testing.assert_identical(project.data("two_state"), before)

    mine = project.root / "results/jobs/notes.txt"
    mine.touch()
    assert "Removed 1 unused" in project.run("prune")
    assert len(list(project.root.glob("results/jobs/*/*.nc"))) == 2
    assert mine.exists()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("experiments/two_state/analysis.py", {"draw_two_state", "judge", "index"}),
        ("report/templates/index.html", {"index"}),
    ],
)
def test_analysis_and_report_retrain_nothing(project, file, expected):
    project.append(f"{SOURCE}/{file}", "\n# edited\n")
    assert project.jobs("--dry-run") == expected


def test_an_indirect_import_retrains_its_users_with_fresh_machine_code(project):
    assert project.data("two_state").episode_return.max() <= 200
    project.edit(
        f"{SOURCE}/core/environments/two_state.py", "WORST_REWARD = 1.0", "WORST_REWARD = 7.0"
    )
    assert trained(project.jobs(TWO_STATE, "results/baird.nc")) == {"two_state 0-2"}
    assert project.data("two_state").episode_return.isel(episode=0).min() > 200


def test_more_seeds_train_only_what_is_missing(project):
    before = project.data("two_state")
    assert trained(project.jobs(TWO_STATE, "--config", "two_state={seeds: 4}")) == {"two_state 3-3"}
    jobs = project.jobs(TWO_STATE, "--config", "two_state={seeds: 7}")
    assert trained(jobs) == {"two_state 3-5", "two_state 6-6"}
    xr.testing.assert_equal(project.data("two_state").isel(seed=slice(3)), before)


def test_results_from_elsewhere_are_never_taken_as_current(project):
    before = project.data("two_state")
    claims = (project.root / "reports/claims.json").read_text()
    outdir = "el'se $(touch hit) `touch hit`; <é>"
    project.run("--config", f"outdir={outdir}", "seed=5")
    assert not list(project.root.rglob("hit"))
    page = (project.root / outdir / "reports/index.html").read_text(encoding="utf-8")
    assert "&lt;é&gt;" in page and "<é>" not in page

    for folder in ("results", "reports"):  # with their receipts, and newer than all else
        source = project.root / outdir / folder
        options = {"dirs_exist_ok": True, "copy_function": shutil.copy}
        shutil.copytree(source, project.root / folder, **options)
    shutil.rmtree(project.root / ".snakemake")
    assert trained(project.jobs()) == set()
    xr.testing.assert_identical(project.data("two_state"), before)
    assert (project.root / "reports/claims.json").read_text() == claims


def test_values_do_not_depend_on_cores_batches_threads_or_the_compile_cache(project, tmp_path):
    threads = {"OPENBLAS_NUM_THREADS": "4", "OMP_NUM_THREADS": "4", "NUMBA_NUM_THREADS": "3"}
    cold = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}  # two jobs fill it at once
    targets = ["other/results/two_state.nc", "other/results/baird.nc"]
    config = ["--config", "outdir=other", "two_state={batch: 1}", "baird={batch: 1}"]
    project.run(*targets, *config, cores=8, env=threads | cold)
    assert list((tmp_path / "cache").iterdir())
    for experiment in ("two_state", "baird"):
        xr.testing.assert_identical(project.data(experiment, "other"), project.data(experiment))


def test_verify_names_what_moved_and_refuses_other_settings(project):
    assert "match no reference" in project.run("verify", fails=True)
    project.run("update_reference")
    assert "nothing moved" in project.run("verify")  # a pass must not stand in for the next one
    file = project.root / "reports/expected.json"
    reference = json.loads(file.read_text(encoding="utf-8"))
    reference["probes"]["two_state.weights"]["projection"] += 1e-5
    file.write_text(json.dumps(reference))
    output = project.run("verify", fails=True)
    assert "verify: 1 of" in output and "probe two_state.weights" in output
    project.run("update_reference")
    assert "nothing moved" in project.run("verify")


def test_sensitivity_follows_a_changed_study(project):
    def favourite(widths):
        study = {"experiment": "two_state", "design": "all", "choices": {"initial_weights": widths}}
        study["fixed"] = {"methods": ["linear_greedy_gq"]}
        project.run("sensitivity", "--config", f"sensitivity={json.dumps({'widths': study})}")
        claim = json.loads((project.root / "reports/sensitivity.json").read_bytes())["claims"][0]
        return claim["readings"], claim["fresh"]["reading"]

    assert favourite([0.2, 0.3])[0] == 2
    assert favourite([0.4]) == (1, 0)
