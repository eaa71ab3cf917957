"""Find the source that a module depends on, and hash it, without importing it."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def digest(*parts: object) -> str:
    """A short, stable name for plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def source_file(module: str) -> Path | None:
    """The file of one of this package's modules; None for any other name."""
    top, *rest = module.split(".")
    if top != PACKAGE.name:
        return None
    stem = PACKAGE.joinpath(*rest)
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


def _imported_names(node: ast.AST, package: list[str]) -> Iterator[str]:
    """Every dotted name imported below `node`, inside functions too, but not for typing alone."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parent = package[: len(package) + 1 - node.level] if node.level else []
        module = ".".join(filter(None, [*parent, node.module]))
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for child in node.orelse:
            yield from _imported_names(child, package)
    elif not isinstance(node, ast.expr):
        for inner in ast.iter_child_nodes(node):
            yield from _imported_names(inner, package)


def _files_run_by_importing(name: str) -> set[Path]:
    parts = name.split(".")
    prefixes = (".".join(parts[: end + 1]) for end in range(len(parts)))
    return {file for prefix in prefixes if (file := source_file(prefix))}


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig")


@cache
def _direct_dependencies(file: Path) -> set[Path]:
    package = list(file.parent.relative_to(PACKAGE.parent).parts)
    names = _imported_names(ast.parse(_text(file), file), package)
    return set().union(*map(_files_run_by_importing, names))


def dependencies(*modules: str) -> list[Path]:
    """The files of these modules and of all that they import from this package."""
    found: set[Path] = set()
    waiting = set().union(*map(_files_run_by_importing, modules))
    while waiting:
        found.add(file := waiting.pop())
        waiting |= _direct_dependencies(file) - found
    return sorted(found)


def files_hash(files: list[Path]) -> str:
    """A hash of the files' names and text, whatever their folder, dates and line ends."""
    return digest([(file.relative_to(PACKAGE).as_posix(), _text(file)) for file in files])


@cache
def code_hash(*modules: str) -> str:
    """A hash that changes when any of these modules changes, or anything that they import."""
    return files_hash(dependencies(*modules))
