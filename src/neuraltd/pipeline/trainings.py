"""Divide an experiment into trainings, each named by all that its values depend on."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from neuraltd import plugins
from neuraltd.settings import Comparison, Section
from neuraltd.sources import PACKAGE, dependencies, digest, files_hash, module_of, source

NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite")
_hash = cache(files_hash)


@cache
def versions(*libraries: str) -> dict[str, str]:
    return {name: version(name) for name in libraries}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _data_files(text: str, *folders: Path) -> Iterator[Path]:
    """The file that a text names, or the files of the folder that it names under data/."""
    for path in (folder / text for folder in folders):
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a long text
            yield path
        elif text.partition("/")[0] == "data" and os.path.isdir(path):  # noqa: PTH112
            yield from (file for file in path.rglob("[!.]*") if file.is_file())


@cache
def _tracked(experiment: str, kind: str, texts: frozenset[str]) -> frozenset[Path]:
    """The files that a training may read.

    They are run.py, the plug-ins and data files that `texts` or the code name, and all that these
    import. Code that lists plug-ins of the `kind` being compared does not thereby use them all.
    """
    known = [(k, *item) for k in get_args(plugins.Kind) for item in plugins.files(k).items()]
    folder = plugins.experiments()[experiment]
    code = set(dependencies("neuraltd.pipeline.train", module_of(folder / "run.py")))
    written = {text for file in code for text in source(file).strings}
    waiting = {file for k, name, file in known if name in texts or (name in written and k != kind)}
    while waiting:
        added = set(dependencies(*map(module_of, waiting))) - code
        code |= added
        written = {text for file in added for text in source(file).strings}
        waiting = {file for _, name, file in known if name in written} - code
    data = {file for text in texts for file in _data_files(text, Path.cwd())}
    for file in code:
        if file.parent == folder or not file.is_relative_to(PACKAGE):
            for text in source(file).strings:
                data.update(_data_files(text, Path.cwd(), file.parent))
    return frozenset(code | data)


@dataclass(frozen=True)
class Training:
    """One method of one experiment or a part of it, or an experiment that has no `methods`."""

    experiment: str
    section: Section
    base_seed: int
    first_seed: int = 0

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings on which each seed's values depend."""
        return self.section.model_dump(mode="json", exclude={"seeds", "batch"})

    @cached_property
    def files(self) -> frozenset[Path]:
        """The code and data files that it may read."""
        texts, kind = set(_strings(self.settings)), ""
        if isinstance(self.section, Comparison):
            texts |= {self.section.plugin_of(method) or "" for method in self.section.methods}
            kind = self.section.KIND
        return _tracked(self.experiment, kind, frozenset(texts))

    @property
    def code_hash(self) -> str:
        return _hash(self.files)

    @cached_property
    def name(self) -> str:
        """The name of the folder that holds its batches."""
        settings = json.dumps(self.settings, sort_keys=True)
        key = digest(self.code_hash, settings, self.base_seed, versions(*NUMERICAL_LIBRARIES))
        return "-".join([self.experiment, *self.settings.get("methods", []), key])

    @property
    def batches(self) -> list[str]:
        """One file for each job. More seeds leave every full batch's name as it was."""
        end, size = self.first_seed + self.section.seeds, self.section.batch
        firsts = range(self.first_seed, end, size)
        return [f"{self.name}/{first}-{min(first + size, end) - 1}.nc" for first in firsts]


def trainings_of(
    experiment: str, section: Section, base_seed: int, first_seed: int = 0
) -> list[Training]:
    """Each method's trainings, which see no other method's name or parameters."""

    def alone(method: str) -> Sequence[Section]:
        if not isinstance(section, Comparison):
            return [section.model_copy(update={"methods": [method]})]
        names = method, section.plugin_of(method)
        own = {k: v for k, v in section.parameters.items() if k in names}
        return section.model_copy(update={"methods": [method], "parameters": own}).training_parts()

    sections = [part for method in getattr(section, "methods", []) for part in alone(method)]
    return [Training(experiment, own, base_seed, first_seed) for own in sections or [section]]
