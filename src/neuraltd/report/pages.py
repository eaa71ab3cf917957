"""Render a page. Whatever it links to lies in the page's own folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2
import yaml
from PIL import Image

from neuraltd.analysis import wording
from neuraltd.analysis.numbers import listed, number, setting
from neuraltd.analysis.symbols import as_html
from neuraltd.files import write_text
from neuraltd.records import Record

PICTURES = (".png", ".svg", ".jpg", ".jpeg", ".gif")


def papers() -> dict[str, Record]:
    """What papers/*.yaml says of each paper, by the name that its experiments give as PAPER."""
    found = [
        yaml.safe_load(file.read_text(encoding="utf-8")) | {"key": file.stem}
        for file in sorted(Path(__file__).parent.glob("papers/*.yaml"))
    ]
    return {paper["name"]: paper for paper in sorted(found, key=lambda paper: paper["year"])}


def pictured(files: Sequence[str | Path], folder: Path) -> Record:
    """A figure's files as links from `folder`: one to show, one for phones, and all by kind."""

    def picture(path: Path) -> Record:
        found: Record = {"url": quote(os.path.relpath(path, folder)), "size": None}
        if path.suffix == ".png":
            with Image.open(path) as image:
                found["size"] = image.size
        return found

    paths = [Path(file) for file in files if not str(file).endswith((".narrow.png", ".rst"))]
    shown = next((path for kind in PICTURES for path in paths if path.suffix == kind), None)
    narrow = shown.with_suffix(".narrow.png") if shown else None
    return {
        "picture": shown and picture(shown),
        "narrow": picture(narrow) if narrow and narrow.exists() else None,
        "files": {path.suffix[1:].upper(): picture(path)["url"] for path in paths},
    }


def write_page(template: str, path: str | Path, **context: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("neuraltd.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "setting": setting, "text": as_html, "listed": listed}
    environment.globals["wording"] = wording
    write_text(path, environment.get_template(template).render(context))
