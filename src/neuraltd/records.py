"""The JSON files that jobs hand to one another."""

import json
import os
from pathlib import Path
from typing import Any

from neuraltd.errors import UserError
from neuraltd.files import write_text

Record = dict[str, Any]


def read_json(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from error


def write_json(path: str | os.PathLike[str], content: object) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
