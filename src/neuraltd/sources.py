"""Find the source that a module depends on, and hash it, without importing it.

A module is the package's or the working folder's. Its hash is that of its syntax tree, so comments,
docstrings, formatting and the descriptions of settings do not count.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parent
# The folder of the Snakefile: inside an installed wheel, or at the top of a checkout.
HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").exists() else PACKAGE.parent.parent
SNAKEFILE = str(HOME / "Snakefile")
MARKS = ("paper", "script", "ours", "tuned")


class Source(NamedTuple):
    """What one Python file says."""

    hash: str
    imports: set[str]
    strings: set[str]


def digest(*parts: object) -> str:
    """A short, stable name for plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def checksum(file: str | Path) -> str:
    """The SHA-256 of a file's bytes."""
    with Path(file).open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def name_of(file: Path) -> str:
    """A file's path from the package's parent or the working folder, which survives a move."""
    root = next((r for r in (PACKAGE.parent, Path.cwd()) if file.is_relative_to(r)), file.parent)
    return file.relative_to(root).as_posix()


def module_of(file: Path) -> str:
    """The dotted name under which a file is imported."""
    return name_of(file).removesuffix(".py").replace("/", ".")


@cache
def _file_in(root: Path, module: str) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next((p for p in (stem / "__init__.py", Path(f"{stem}.py")) if p.is_file()), None)


def source_file(module: str) -> Path | None:
    """The file of a module of this package or of the working folder; None for any other."""
    ours = module.partition(".")[0] == PACKAGE.name
    return _file_in(PACKAGE.parent if ours else Path.cwd(), module)


def _imported(node: ast.Import | ast.ImportFrom, file: Path) -> Iterator[str]:
    """Every module that a statement may import, with the packages above it."""
    prefix = []
    if isinstance(node, ast.ImportFrom):
        prefix = module_of(file).split(".")[: -node.level] if node.level else []
        prefix += [node.module] if node.module else []
    for alias in node.names:
        yield from _with_parents(".".join([*prefix, alias.name]))


def _with_parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[: end + 1]) for end in range(len(parts))]


@cache
def source(file: Path) -> Source:
    """Read a file once. Lazy and inner imports count, and those for typing alone do not."""
    imports: set[str] = set()
    strings: set[str] = set()

    def essence(node: object) -> object:
        match node:
            case list():
                return [kept for item in node if (kept := essence(item)) is not None]
            case ast.Name():
                return node.id
            case ast.Constant():
                strings.update([node.value] if isinstance(node.value, str) else [])
                return [node.value]
            case ast.Expr(ast.Constant()):
                return None
            case ast.If(ast.Name("TYPE_CHECKING")):
                return essence(node.orelse)
            case ast.AnnAssign(value=ast.Call(ast.Name(mark))) if mark in MARKS:
                return essence([node.target, node.annotation])
            case ast.Import() | ast.ImportFrom():
                imports.update(_imported(node, file))
        if not isinstance(node, ast.AST):
            return repr(node)
        return type(node).__name__, *[essence(value) for _, value in ast.iter_fields(node)]

    return Source(digest(essence(ast.parse(file.read_bytes(), file))), imports, strings)


def dependencies(*modules: str) -> list[Path]:
    """The files of these modules and of all that they import, apart from other packages."""
    names = {name for module in modules for name in _with_parents(module)}
    waiting, found = set(names), set()
    while waiting:
        if file := source_file(waiting.pop()):
            found.add(file)
            waiting |= source(file).imports - names
            names |= source(file).imports
    return sorted(found)


def files_hash(files: Iterable[Path]) -> str:
    """A hash of Python files by their syntax trees, and of other files by their bytes."""
    hashes = {name_of(f): source(f).hash if f.suffix == ".py" else checksum(f) for f in files}
    return digest(sorted(hashes.items()))


@cache
def code_hash(*modules: str) -> str:
    """A hash that changes when any of these modules changes, or anything that they import."""
    return files_hash(dependencies(*modules))
