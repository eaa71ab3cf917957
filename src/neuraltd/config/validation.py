"""Check settings against their model, and say what is wrong in one short line."""

import re
import reprlib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from neuraltd.config.schema import Schema, allowed, descend, schema_of
from neuraltd.errors import UserError

OTHER_BASE = re.compile(r"[-+]?(0[\d_]+$|[\d_]+:)")


def unknown_key(path: str, valid: list[str]) -> UserError:
    """The error for a key that does not exist."""
    (nearest,) = get_close_matches(path.rpartition(".")[2].lower(), valid, n=1, cutoff=0)
    return UserError(f"{path}: no such setting. The nearest is '{nearest}'.")


def _dotted(path: tuple[int | str, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).strip(".")


def _explained(error: Any, schema: Schema, prefix: str) -> UserError:
    path, value = error["loc"], error["input"]
    field, depth = descend(schema, path)
    if error["type"] in ("extra_forbidden", "invalid_key"):
        return unknown_key(_dotted((prefix, *map(str, path))), list(field.get("properties", "?")))
    key = _dotted((prefix, *path[:depth]))
    cause = f"{error['ctx']['error']}".rstrip(".") if error["type"] == "value_error" else ""
    if error["type"] == "missing":
        return UserError(f"{key}: missing. Allowed: {allowed(field)}.")
    if cause and "properties" in field:  # a rule that spans several settings
        return UserError(f"{key}: {cause}.")
    if isinstance(value, str) and "," in value and field.get("type") in ("number", "integer"):
        cause = "write numbers with a decimal point and no commas"
    because = f" ({cause})" if cause else ""
    return UserError(
        f"{key}: {reprlib.repr(value)} is refused{because}. Allowed: {allowed(field)}."
    )


def validated[Model: BaseModel](model: type[Model], values: object, prefix: str = "") -> Model:
    """`values` as a `model`. The error names the first fault, a mistyped key before any other."""
    try:
        return model.model_validate(values)
    except ValidationError as faults:
        first = min(faults.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise _explained(first, schema_of(model), prefix) from None


def read_config(file: str | Path) -> Any:
    """A YAML or JSON file's content, unless YAML would silently misread it.

    It keeps the last of two equal keys, and takes 010 as octal and 1:30 as sexagesimal.
    """
    content = Path(file).read_bytes()
    content = content.expandtabs() if content.lstrip().startswith(b"{") else content
    try:
        loader = yaml.SafeLoader(content)
        waiting = [root := loader.get_single_node()]
    except yaml.YAMLError as error:
        raise UserError(f"{file}: {' '.join(str(error).split())}") from None
    while waiting:
        if isinstance(node := waiting.pop(), yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if (name := str(key.value)) in lines:
                    where = f"on lines {lines[name]} and {line}"
                    raise UserError(f"{file}: '{name}' is set twice, {where}. Keep one.")
                lines[name] = line
                waiting.append(value)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif node and node.tag.endswith((":int", ":float")) and OTHER_BASE.match(node.value):
            raise UserError(
                f"{file}, line {node.start_mark.line + 1}: YAML reads {node.value} as"
                f" {loader.construct_object(node)}. Write it with no leading zero or colon."
            )
    return loader.construct_document(root) if root else {}
