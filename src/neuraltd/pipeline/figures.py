"""Find the figures among the workflow's rules."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snakemake.io import apply_wildcards, contains_wildcard, get_flag_value

from neuraltd.records import Record


def declared_figures(analysis: Path) -> list[str]:
    """The names of an analysis.py's @figure functions, found without loading matplotlib."""
    return [
        node.name
        for node in ast.parse(analysis.read_bytes(), analysis).body
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(d).startswith("figure(") for d in node.decorator_list)
    ]


def _caption(rule: Any, output: Any) -> str:
    file = getattr(get_flag_value(output, "report"), "caption", None)
    path = Path(file.get_path_or_uri(secret_free=True)) if file else None
    return path.read_text(encoding="utf-8-sig").strip() if path else rule.docstring or ""


def figures_of(
    rules: Iterable[Any], folder: Path, datasets: dict[str, str], drawn: Iterable[str]
) -> list[Record]:
    """What the rules write under `folder`, apart from the figures `drawn` by @figure functions.

    Files that differ only in their suffix are one figure. A rule with wildcards gives those of its
    files that another rule asks for.
    """
    named = [
        file for rule in rules for file in (*rule.output, *rule.input) if isinstance(file, str)
    ]
    figures: dict[str, Record] = {}
    for file in dict.fromkeys(map(str, named)):
        if not Path(file).is_relative_to(folder) or contains_wildcard(file):
            continue
        name = Path(file).relative_to(folder).with_suffix("").as_posix()
        made = [(r, out, m) for r in rules for out in r.output if (m := out.match(file))]
        if name.removesuffix(".narrow") in drawn or not made:
            continue
        rule, output, match = made[0]
        inputs = [apply_wildcards(f, match.groupdict()) for f in rule.input if not f.is_callable()]
        read = [experiment for experiment, dataset in datasets.items() if dataset in inputs]
        new = {"name": name, "rule": rule.name, "files": [], "caption": "", "experiments": read}
        figure = figures.setdefault(name, new)
        figure["files"].append(file)
        if get_flag_value(output, "report") or not figure["caption"]:
            figure["caption"] = _caption(rule, output)
    return list(figures.values())
