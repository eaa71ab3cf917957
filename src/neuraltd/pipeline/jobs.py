"""What the plan is made of: jobs, and the keys that say what their results depend on."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from neuraltd.pipeline.receipts import is_current
from neuraltd.settings import Section
from neuraltd.sources import code_hash, digest

RUNNER = "neuraltd.pipeline.job"
NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite")
PLOTTING_LIBRARIES = ("matplotlib", "seaborn")
PROCESS_MEGABYTES = 1_000  # Python, the libraries and the compiler, with room to spare


@cache
def versions(libraries: tuple[str, ...]) -> list[str]:
    return [version(name) for name in libraries]


@dataclass(frozen=True)
class Job:
    """A call of `main(**arguments)` in the first of `modules`; the rest are what that loads.

    `depends` holds all that the outputs depend on besides the code: settings, and the keys of
    earlier jobs. It holds no path, so a key survives moving the results.
    """

    modules: list[str]
    arguments: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)  # those with fixed names, which get a receipt
    depends: object = None

    @cached_property
    def code(self) -> str:
        return code_hash(*self.modules, RUNNER)

    @cached_property
    def key(self) -> str:
        return digest(self.code, self.depends)

    @property
    def stale(self) -> bool:
        """Whether the outputs are missing, damaged, or made under other code or settings."""
        return bool(self.outputs) and not is_current(self.key, self.outputs)

    @property
    def order(self) -> str:
        """What the job's process reads, as JSON."""
        receipt = [self.key, self.outputs] if self.outputs else None
        order = {"modules": self.modules, "code": self.code, "arguments": self.arguments}
        return json.dumps(order | {"receipt": receipt})


@dataclass(frozen=True)
class Training:
    """One experiment under one set of settings. Its files lie in a folder named by its key."""

    experiment: str
    section: Section
    base_seed: int
    root: Path
    first_seed: int = 0

    @property
    def modules(self) -> list[str]:
        return ["neuraltd.pipeline.train", f"neuraltd.experiments.{self.experiment}.run"]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings on which each seed's values depend."""
        return self.section.model_dump(mode="json", exclude={"seeds", "batch"})

    @property
    def code_hash(self) -> str:
        return code_hash(*self.modules, RUNNER)

    @cached_property
    def key(self) -> str:
        settings = json.dumps(self.settings)
        return digest(self.code_hash, settings, self.base_seed, versions(NUMERICAL_LIBRARIES))

    @property
    def name(self) -> str:
        return f"{self.experiment}-{self.key}"

    @property
    def megabytes(self) -> int:
        return PROCESS_MEGABYTES

    def _file(self, first: int, last: int) -> str:
        return str(self.root / self.name / f"{first}-{last}.nc")

    @cached_property
    def batches(self) -> list[str]:
        """One file per job. More seeds leave every full batch's name as it was."""
        end, size = self.first_seed + self.section.seeds, self.section.batch
        firsts = range(self.first_seed, end, size)
        return [self._file(first, min(first + size, end) - 1) for first in firsts]

    @property
    def source(self) -> dict[str, Any]:
        """The arguments of `gather.joined`."""
        return {"batches": self.batches, "key": self.key}

    def job(self, first: int, last: int) -> Job:
        arguments = {
            "experiment": self.experiment,
            "settings": self.settings,
            "base_seed": self.base_seed,
            "first": first,
            "last": last,
            "stamp": {"key": self.key, "code_hash": self.code_hash},
            "output": self._file(first, last),
        }
        return Job(self.modules, arguments)
