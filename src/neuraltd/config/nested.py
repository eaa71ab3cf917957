"""Nested dictionaries of settings, and their dotted keys."""

from collections.abc import Mapping
from typing import Any


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge and all else is replaced, as in Snakemake. A dotted key reaches inside."""
    result = dict(base)
    for dotted, value in overrides.items():
        key, dot, rest = dotted.partition(".")
        value = {rest: value} if dot else value
        if isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            value = merged(result[key], value)
        result[key] = value
    return result


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The leaves, under dotted keys."""
    leaves: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            leaves |= {f"{key}.{inner}": leaf for inner, leaf in flattened(value).items()}
        else:
            leaves[key] = value
    return leaves


def differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Both values of each leaf that differs, where a missing leaf is None."""
    left, right = flattened(ours), flattened(theirs)
    pairs = {key: (left.get(key), right.get(key)) for key in left | right}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
