"""Describe a settings model: its keys, their marks and what each allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]
BOUNDS = {
    "≥": ("ge", "minimum"),
    ">": ("gt", "exclusiveMinimum"),
    "≤": ("le", "maximum"),
    "<": ("lt", "exclusiveMaximum"),
}
KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "null",
}


@dataclass(frozen=True)
class Setting:
    """One leaf of a section, under its dotted key."""

    key: str
    description: str
    source: str
    allowed: str


def schema_of(model: type[BaseModel]) -> Schema:
    """The model's JSON schema, with its references filled in."""
    schema = model.model_json_schema()

    def fill(node: Any) -> Any:
        if isinstance(node, list):
            return [fill(item) for item in node]
        if not isinstance(node, dict):
            return node
        target = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return {k: fill(v) for k, v in (target | node).items() if k not in ("$ref", "$defs")}

    return fill(schema)


def allowed(schema: Schema) -> str:
    """What a value may be, in words."""
    if "anyOf" in schema:
        return ", or ".join(map(allowed, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return "one of " + ", ".join(map(str, schema.get("enum") or [schema["const"]]))
    if "prefixItems" in schema:
        return "[" + "; ".join(map(allowed, schema["prefixItems"])) + "]"
    if schema.get("type") == "array":
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        length = "" if most is None else f"{most} " if least == most else f"{least} to {most} "
        return f"a list of {length}values, each {allowed(schema['items'])}"
    if schema.get("type") == "object":
        return "a mapping of " + ", ".join(schema.get("properties", ["names to values"]))
    bounds = [f"{s} {schema[k]:.10g}" for s, keys in BOUNDS.items() for k in keys if k in schema]
    return f"{KINDS.get(schema.get('type', ''), 'any value')} {' and '.join(bounds)}".strip()


def descend(schema: Schema, path: tuple[int | str, ...]) -> tuple[Schema, int]:
    """The schema of the value at `path`, as far as it can be followed, and how far that is."""
    for depth, step in enumerate(path):
        if isinstance(step, int):
            inner = dict(enumerate(schema.get("prefixItems", []))).get(step, schema.get("items"))
        else:
            inner = schema.get("properties", {}).get(step) or schema.get("additionalProperties")
        if not isinstance(inner, dict):
            return schema, depth
        schema = inner
    return schema, len(path)


def settings_in(schema: Schema, prefix: str = "") -> Iterator[Setting]:
    """Every leaf. A leaf without a mark of its own has its group's."""
    for name, field in schema["properties"].items():
        marked = {"source": schema.get("source", "ours")} | field
        if "properties" in field:
            yield from settings_in(marked, f"{prefix}{name}.")
        else:
            description = field.get("description", "")
            yield Setting(prefix + name, description, marked["source"], allowed(field))
