"""Figures, their files and their symbols."""

import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text
from PIL import Image

from neuraltd import plugins
from neuraltd.analysis.draw import draw_figure
from neuraltd.analysis.figures import colour, label, panels
from neuraltd.analysis.plotted import plotted
from neuraltd.analysis.symbols import as_html, as_mathtext, as_tex
from neuraltd.errors import UserError
from neuraltd.sensitivity.sweep import sweep_figure


def test_a_figure_for_one_column_leaves_the_callers_settings_alone(race, tmp_path):
    with matplotlib.rc_context({"backend": "svg", "font.size": 30, "pdf.fonttype": 3}):
        before = dict(matplotlib.rcParams)
        figure = draw_figure(race(), width=3.4)
        figure.savefig(tmp_path / "figure.pdf")
        assert dict(matplotlib.rcParams) == before
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert figure.get_figwidth() == 3.4
    assert all(6 <= t.get_fontsize() <= 10 for t in figure.findobj(Text) if t.get_text())
    box = figure.get_tightbbox()
    assert box.x0 >= 0 and box.x1 <= 3.4
    upper, lower = (axes.get_position() for axes in figure.axes)
    assert upper.y0 > lower.y1
    with pytest.raises(UserError, match="It has: race, why"):
        draw_figure(race(), "rase")


def test_the_csv_holds_the_plotted_numbers(reports, race):
    table = pd.read_csv(reports / "figures/race.csv")
    line = table.query("panel == 1 and series == 'My rule' and mark == 'line'")
    expected = race().error.sel(algorithm="mine").mean("seed").values
    assert line.y.to_numpy() == pytest.approx(expected, rel=1e-7)
    band = table.query("panel == 1 and series == 'My rule' and mark == 'outline'").groupby("x").y
    assert (band.min() < expected).all() and (band.max() > expected).all()
    cells = pd.read_csv(reports / "figures/why.csv").pivot(index="x", columns="y", values="value")
    assert cells.to_numpy() == pytest.approx(race().error.isel(episode=-1).values, rel=1e-7)
    with Image.open(reports / "figures/why.png") as picture:
        assert picture.mode != "P"


def test_bars_points_meshes_and_surfaces_are_read_too():
    figure, ((bars, mesh),) = panels(1, 2)
    bars.bar(["a", "b"], [3, 4], label="bars")
    bars.scatter(["b"], [7], label="dot")
    bars.axhline(5, label="level")
    mesh.pcolormesh([0, 2, 4], [0, 1], [[8, 9]])
    grid = np.mgrid[:2, :2]
    figure.add_subplot(projection="3d").plot_surface(*grid, grid[0] + 10.0 * grid[1])
    table = plotted(figure).set_index("series")
    assert set(table.y["bars"]) == {0, 3, 4}
    assert table.loc["dot", ["x_label", "y"]].tolist() == ["b", 7]
    assert table.x["level"].isna().all() and set(table.y["level"]) == {5}
    cells = table.query("mark == 'cell'")[["x", "y", "value"]]
    assert cells.values.tolist() == [[1, 0.5, 8], [3, 0.5, 9]]
    assert set(table.query("mark == 'surface'").value) == {0, 1, 10, 11}


@pytest.mark.parametrize("kind", ["rules", "optimisers"])
def test_every_plug_in_has_a_label_and_colour_of_its_own(kind):
    names = list(plugins.files(kind))
    assert len({colour(name) for name in names}) == len({label(n) for n in names}) == len(names)


def test_symbols_are_set_and_other_text_is_left():
    text = "β_v, x_{t+1} and `a_b` in episode_return <b>"
    assert as_html(text) == (
        "β<sub>v</sub>, x<sub>t+1</sub> and <code>a_b</code> in episode_return &lt;b&gt;"
    )
    assert as_mathtext("β_v in a_name") == r"β$_\mathrm{v}$ in a_name"
    assert as_tex("β_v ≥ 5% of 10⁻²") == (
        r"$\beta$\textsubscript{v} $\geq$ 5\% of 10\textsuperscript{$-$}\textsuperscript{2}"
    )


def test_a_sweep_shows_each_algorithms_late_score_with_its_interval(race):
    steps = [0.1, 0.001, 0.01]
    data = xr.concat([race({"td": 10 * step, "mine": 2.0}) for step in steps], "step")
    figure = sweep_figure(data.assign_coords(step=steps), "error", ["step"])
    table = plotted(figure).query("series == @label('td')")
    late = data.error.sel(algorithm="td").isel(episode=slice(-3, None)).mean(["seed", "episode"])
    line = table.query("mark == 'line'")
    assert line.x.tolist() == sorted(steps) and figure.axes[0].get_xscale() == "log"
    assert line.y.to_numpy() == pytest.approx(np.sort(late))
    ends = table.query("mark == 'segment'").groupby("x").y
    assert (ends.min().values < line.y).all() and (ends.max().values > line.y).all()
    assert re.match("Mean of 12 seeds", figure.get_suptitle())
