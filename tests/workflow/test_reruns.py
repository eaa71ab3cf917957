"""Exactly the work that a change calls for is done again."""

import json
import os
import re
import shutil
import time

import pytest
import xarray as xr

from neuraltd.storage import load_runs, settings_of

WALK, COIN = "results/random_walk.nc", "results/coin.nc"
BOTH = {"random_walk-td 0-2", "random_walk-residual 0-2"}
TD = "src/neuraltd/core/rules/td.py"


def trained(jobs):
    return {job for job in jobs if " " in job}


def test_dates_comments_docstrings_and_formatting_retrain_nothing(project):
    assert project.jobs() == set()
    project.edit(TD, "The step in θ.", "Other words.")
    project.edit(TD, "alpha * t.delta", "(alpha  *  t.delta)")
    project.edit("experiments/coin/run.py", "tosses", "throws")
    for file in [*project.root.rglob("*.py"), project.root / "config.yaml"]:
        file.write_bytes(b"\xef\xbb\xbf# a comment\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    jobs = project.jobs("--dry-run")
    assert "index" in jobs and trained(jobs) == set()


def test_a_setting_retrains_its_users_alone_and_going_back_is_free(project):
    before = project.data("random_walk")
    assert trained(project.jobs("--dry-run", "--config", "random_walk={steps: 9}")) == {
        *BOTH,
        "coin 0-2",  # it follows random_walk
    }
    assert project.jobs("--dry-run") == set()
    assert project.jobs(WALK, COIN, "--config", "random_walk={alpha: 1e-3}") == {*BOTH, "gather"}
    assert settings_of(project.data("random_walk"))["alpha"] == 0.001
    shutil.rmtree(project.root / ".snakemake")
    assert project.jobs(WALK) == {"gather"}
    xr.testing.assert_identical(project.data("random_walk"), before)


def test_adding_removing_or_editing_a_method_trains_it_alone(project):
    before = project.data("random_walk")
    share = "random_walk={parameters: {residual: {share: 0.5}}}"
    assert trained(project.jobs("--dry-run", "--config", share)) == {"random_walk-residual 0-2"}
    project.edit("rules/residual.py", "alpha * t.delta", "0 * t.delta")
    project.append("rules/idle.py", "def idle(t):\n    return 0 * t.phi\n")
    jobs = project.jobs(WALK, "--config", "random_walk={methods: [idle, residual, td]}")
    assert trained(jobs) == {"random_walk-idle 0-2", "random_walk-residual 0-2"}
    after = project.data("random_walk")
    assert list(after.algorithm) == settings_of(after)["methods"] == ["idle", "residual", "td"]
    assert (after.final_weights.sel(algorithm="residual") == 0).all()
    xr.testing.assert_equal(after.sel(algorithm="td"), before.sel(algorithm="td"))
    assert project.jobs(WALK, "--config", "random_walk={methods: [td]}") == {"gather"}


def test_a_users_module_and_data_are_tracked_and_analysis_retrains_nothing(project):
    project.edit("experiments/coin/run.py", 'ours("tosses")', 'tuned("tosses")')
    assert project.jobs("--dry-run") == {"judge", "index"}
    project.edit("experiments/random_walk/analysis.py", '"Seed"', '"Run"')
    assert project.jobs("--dry-run") == {"draw_random_walk", "judge", "index"}
    project.edit("data/stake.txt", "2", "3")
    assert trained(project.jobs(WALK, COIN)) == {"coin 0-2"}
    assert project.data("coin").won.max() == 3
    project.edit("payout.py", "heads *", "-1 * heads *")
    assert trained(project.jobs("--dry-run")) == {"coin 0-2"}


def test_more_seeds_train_only_what_is_missing_on_the_local_cores(project):
    before = project.data("coin")
    output = project.run(COIN, "--local-cores", 1, "--config", "coin={seeds: 7}", cores=8)
    assert sorted(re.findall(r"output: .*/(\d-\d)\.nc", output)) == ["3-5", "6-6"]
    assert output.count("Execute 1 jobs") == 3
    xr.testing.assert_equal(project.data("coin").isel(seed=slice(3)), before)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_no_more_jobs_run_at_once_than_the_machine_has_cores(project):
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})}
    output = project.run(COIN, "--config", "coin={seeds: 7}", cores=8, **one_core)
    assert output.count("Execute 1 jobs") == 3


def test_results_from_elsewhere_are_never_taken_as_current(project):
    before = project.data("coin")
    claims = (project.root / "reports/claims.json").read_text()
    outdir = "el'se $(touch hit) `touch hit`; & é"
    project.run("update_reference", "--config", f"outdir={outdir}", "seed=5")
    assert not list(project.root.rglob("hit"))
    assert list(project.root.rglob("expected.json")) == [
        project.root / outdir / "reports/expected.json"
    ]

    for file in (COIN, "reports/claims.json"):  # newer than all else, as from another time zone
        shutil.copy(project.root / outdir / file, project.root / file)
        os.utime(project.root / file, (time.time() + 3600,) * 2)
    shutil.rmtree(project.root / ".snakemake")
    refusal = project.run("--reporter", "html", "--report-html-path", "r.html", fails=True)
    assert "out of date" in refusal and "Traceback" not in refusal
    assert trained(project.jobs()) == set()
    xr.testing.assert_identical(project.data("coin"), before)
    assert (project.root / "reports/claims.json").read_text() == claims


def test_compiled_values_follow_an_edit_whatever_the_cores_batches_and_cache(project, tmp_path):
    before = project.data("coin")
    (project.root / "stake.py").write_text("def stake(heads):\n    return 2.0 * heads\n")
    (project.root / "payout.py").write_text(
        "from neuraltd.engine.compiled import kernel\nfrom stake import stake\n"
        "each = kernel(lambda heads: stake(heads))\n"
        "def payout(heads):\n    return [each(float(head)) for head in heads]\n"
    )
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "OPENBLAS_NUM_THREADS": "4"}
    project.run(COIN, "--config", "coin={batch: 2}", cores=8, env=env)  # both fill the cache
    assert list((tmp_path / "cache").iterdir())
    xr.testing.assert_equal(project.data("coin"), before)
    project.edit("stake.py", "2.0", "7.0")
    project.run(COIN, env=env)
    assert project.data("coin").won.max() == 7


def test_verify_names_what_moved_and_takes_one_experiment(project):
    assert "match no reference" in project.run("verify", fails=True)
    project.run("update_reference")
    assert "nothing moved" in project.run("verify")  # a pass must not stand in for the next one
    project.edit("data/stake.txt", "2", "3")
    assert project.jobs("verify_random_walk") == {"judge_experiment", "verify_random_walk"}
    assert "coin.won" in project.run("verify", fails=True)


def test_a_sweep_trains_only_itself_and_has_a_dimension_for_each_choice(project):
    choices = {"alpha": ["1e-1", 0.2], "steps": [50]}
    study = {"experiment": "random_walk", "fixed": {"methods": ["td"]}, "choices": choices}
    studies = {"mine": study, "other": {"experiment": "coin", "choices": {"bias": [0.1]}}}
    output = project.run("mine", "--config", f"sensitivity={json.dumps(studies)}")
    assert output.count("rule train:") == 1  # α = 0.1 is the main run
    sweep = load_runs(project.root / "results/sweeps/mine.nc")
    assert sweep.error.dims == ("alpha", "steps", "algorithm", "seed")
    main = project.data("random_walk").error.sel(algorithm="td").values.tolist()
    assert sweep.error.sel(alpha=0.1).values.ravel().tolist() == main
    assert sweep.error.sel(alpha=0.2).values.ravel().tolist() != main
    assert (project.root / "reports/sweeps/mine.png").exists()
    tuning = json.dumps({"mine": study | {"seed": 7}})
    assert project.run("mine", "-n", "--config", f"sensitivity={tuning}").count("rule train:") == 2


def test_sensitivity_follows_a_changed_study(project):
    def favourite(biases):
        study = {"experiment": "coin", "choices": {"bias": biases}}
        studies = {"biases": study, "tuning": study | {"seed": 7, "choices": {"bias": [1]}}}
        project.run("sensitivity", "--config", f"sensitivity={json.dumps(studies)}")
        claim = json.loads((project.root / "reports/sensitivity.json").read_bytes())["claims"][0]
        return claim["readings"], claim["fresh"]["reading"]

    assert favourite([0.5, 0.9]) == (2, 1)
    assert favourite([0.9]) == (1, 0)
