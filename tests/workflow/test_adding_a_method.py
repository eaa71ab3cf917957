"""docs/adding-a-method.md, followed to the letter in an empty folder."""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import xarray as xr

import neuraltd

PROGRAMS = {"python": [], "neuraltd": ["-c", "from neuraltd.cli import main; main()"]}


def test_adding_a_method_to_the_letter(root, tmp_path, monkeypatch):
    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(root / "src")}
        done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]

    monkeypatch.chdir(tmp_path)
    page = root / "docs/adding-a-method.md"
    step = r"(?:Create `(.+?)`.*:\n\n)?```(\w+)\n((?s:.*?))```"
    for file, language, text in re.findall(step, page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language == "sh":
            program, *arguments = shlex.split(text)
            python(*PROGRAMS[program], *arguments)
        else:
            assert language == "pycon"
            python("-m", "doctest", page)

    # The shortest walk takes about 10 steps, and a random one over 30.
    for runs in xr.load_dataset("corridor_runs.nc"), neuraltd.load_runs("results/my_task.nc"):
        assert (
            runs.episode_return.sel(algorithm="momentum_td", episode=slice(181, None)).mean() > -15
        )
    value = neuraltd.ValueFunction.load("corridor_values.nc")
    exact = -(1 - 0.9 ** np.arange(5, 0, -1)) / 0.1
    np.testing.assert_allclose(value(np.arange(5.0)), exact, atol=0.2)

    returns = neuraltd.load_runs("results/control_two_state.nc").episode_return
    assert (returns.sel(algorithm="momentum_td") != returns.sel(algorithm="td")).any()
    fits = neuraltd.load_runs("results/convergence.nc")
    assert fits.attrs["activation"] == "softsign"
    loss = fits.loss.sel(algorithm="rmsprop")
    assert (loss.isel(iteration=-1) < loss.isel(iteration=0) / 2).all()
    for figure, label in ("control_two_state", "TD with momentum"), ("convergence", "RMSProp"):
        assert label in (tmp_path / f"reports/figures/{figure}.csv").read_text(encoding="utf-8")
    assert "Rules on my task" in (tmp_path / "reports/index.html").read_text(encoding="utf-8")
