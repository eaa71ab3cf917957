"""Find a rule, optimiser, activation or environment by its name.

A plug-in is the function `<name>` in the file `<kind>/<name>.py`, either in `neuraltd/core` or in
the working folder. Its keyword-only arguments are its parameters. The file may also set `LABEL`,
the name that figures show. Nothing here imports a plug-in until its function is asked for.
"""

import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import LazyImportType, ModuleType
from typing import Any, Literal

from neuraltd.errors import UserError

Kind = Literal["rules", "optimisers", "activations", "environments"]
CORE = Path(__file__).resolve().parent / "core"


def files(kind: Kind) -> dict[str, Path]:
    """The file of every plug-in of one kind, by name."""
    found: dict[str, Path] = {}
    for folder in (CORE, Path.cwd()):
        for file in sorted(folder.glob(f"{kind}/[!_.]*.py")):
            if found.setdefault(file.stem, file) != file:
                raise UserError(f"{file}: neuraltd has a {file.stem} of its own. Rename this one.")
    return found


def experiments() -> dict[str, Path]:
    """The folder of every experiment, by name: the package's, then the working folder's."""
    found: dict[str, Path] = {}
    for folder in (CORE.parent, Path.cwd()):
        for own in sorted(file.parent for file in folder.glob("experiments/[!_.]*/run.py")):
            if found.setdefault(own.name, own) != own:
                raise UserError(f"{own}: neuraltd has a {own.name} of its own. Rename this one.")
    return found


def _allow_own_imports() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def experiment_module(name: str, part: str) -> ModuleType:
    """An experiment's `run` or `analysis`, imported."""
    if (CORE.parent / "experiments" / name / "run.py").exists():
        return import_module(f"neuraltd.experiments.{name}.{part}")
    _allow_own_imports()
    return import_module(f"experiments.{name}.{part}")


def module(kind: Kind, name: str) -> ModuleType:
    """A plug-in's file, imported."""
    known = files(kind)
    if name not in known:
        raise UserError(f"{name!r} is not among the {kind}: {', '.join(known)}.")
    if (file := known[name]).is_relative_to(CORE):
        return import_module(f"neuraltd.core.{kind}.{name}")
    loaded = sys.modules.get(f"{kind}.{name}")
    if loaded is None or loaded.__file__ != str(file):
        _allow_own_imports()
        spec = spec_from_file_location(f"{kind}.{name}", file)
        assert spec and spec.loader
        loaded = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(loaded)
    return loaded


def find(kind: Kind, plugin: str | Callable[..., Any]) -> Callable[..., Any]:
    """The function of a named plug-in. A function stands for itself."""
    if callable(plugin):
        return plugin
    source = module(kind, plugin)
    if not callable(function := getattr(source, plugin, None)):
        raise UserError(f"{source.__file__} must define a function named {plugin}.")
    return function


def resolved(value: Any) -> Any:
    """An entry of a module's namespace, or what it stands for if it is a pending `lazy import`."""
    return value.resolve() if isinstance(value, LazyImportType) else value


def parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """Each keyword-only argument with its default, which is None if it has none."""
    arguments = inspect.signature(function).parameters.values()
    return {
        argument.name: None if argument.default is argument.empty else argument.default
        for argument in arguments
        if argument.kind is argument.KEYWORD_ONLY
    }
