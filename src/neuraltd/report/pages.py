"""Render a page that needs no other file."""

import base64
import io

import jinja2
from PIL import Image

from neuraltd.analysis.numbers import number, setting
from neuraltd.files import write_text


def embedded(png: bytes) -> str:
    """A picture as a data address, in 256 colours, which is a third of the size."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(dither=Image.Dither.NONE, method=Image.Quantize.MAXCOVERAGE).save(
        buffer := io.BytesIO(), format="png"
    )
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def write_page(template: str, path: str, **context: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("neuraltd.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "setting": setting}
    write_text(path, environment.get_template(template).render(context))
