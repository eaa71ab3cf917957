"""The job that draws one figure."""

import neuraltd.analysis.figures  # noqa: F401 - sets the style
from neuraltd.analysis.declarations import Plot, declared
from neuraltd.errors import UserError
from neuraltd.files import replacing, write_text
from neuraltd.storage import load_runs


def main(experiment: str, name: str, dataset: str, outputs: list[str]) -> None:
    plots = declared(experiment, Plot)
    if name not in plots:
        raise UserError(f"experiments/{experiment}/analysis.py has no @figure named {name}")
    plot, (*pictures, caption) = plots[name], outputs
    write_text(caption, f"**{plot.title}.** {plot.shows}\n".replace("|", "\\|"))
    figure = plot.draw(load_runs(dataset))
    for picture in pictures:
        with replacing(picture) as scratch:
            figure.savefig(scratch)
        figure.set_layout_engine("none")  # the first file's layout serves the others
