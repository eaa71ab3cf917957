"""Every job of the main workflow, worked out from the config. The rules only name them."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from neuraltd.config.checked import checked, run_module, section
from neuraltd.config.nested import merged
from neuraltd.errors import UserError
from neuraltd.pipeline.jobs import PLOTTING_LIBRARIES, Job, Training, versions
from neuraltd.settings import Section
from neuraltd.sources import PACKAGE, files_hash, source_file
from neuraltd.verify.reference import changed_settings, matching_reference, reference_file

PROBE_SEED = 20_142_018
PROBE_TOLERANCE = 1e-7


def analysis(experiment: str) -> str:
    return f"neuraltd.experiments.{experiment}.analysis"


def templates_hash() -> str:
    return files_hash(sorted(PACKAGE.glob("report/templates/[!.]*")))


class Plan:
    """`home` is the folder of the Snakefile."""

    def __init__(self, config: Mapping[str, Any], home: str) -> None:
        self.config, self.home = checked(config), Path(home)
        self.outdir = Path(self.config.general.outdir).expanduser()
        self.store = self.outdir / "results" / "jobs"
        self.trainings: dict[str, Training] = {}
        self.figures: dict[str, str] = {}  # name → experiment, filled in by the figure rules
        self.runs = {name: self.training(name, s) for name, s in self.config.sections.items()}
        self.probes = {name: self._probe(name) for name in self.runs}

    def path(self, relative: str) -> str:
        return str(self.outdir / relative)

    def training(
        self, experiment: str, settings: Section, base_seed: int | None = None, first_seed: int = 0
    ) -> Training:
        """A training that the `train` rule can then find by the name of its folder."""
        seed = self.config.general.seed if base_seed is None else base_seed
        training = Training(experiment, settings, seed, self.store, first_seed)
        self.trainings.setdefault(training.name, training)
        return training

    def _probe(self, experiment: str) -> Training:
        overrides = getattr(run_module(experiment), "PROBE", {}) | {"seeds": 1}
        values = merged(self.config.sections[experiment].model_dump(mode="json"), overrides)
        return self.training(experiment, section(experiment, values, experiment), PROBE_SEED)

    def add_figure(self, experiment: str, name: str) -> None:
        if experiment not in self.runs:
            raise UserError(f"The rule for figure {name} names no experiment: {experiment!r}")
        if name in self.figures or not name.isidentifier():
            raise UserError(f"Figure {name!r} needs a name of its own, that of its function")
        self.figures[name] = experiment

    def dataset(self, experiment: str) -> str:
        return self.path(f"results/{experiment}.nc")

    def figure_files(self, name: str) -> list[str]:
        """The two pictures, and the caption that `snakemake --report` shows."""
        pictures = [self.path(f"reports/figures/{name}.{kind}") for kind in ("png", "pdf")]
        return [*pictures, self.path(f"results/captions/{name}.rst")]

    def products_of(self, experiment: str) -> list[str]:
        """One experiment's dataset and figures."""
        names = [name for name, owner in self.figures.items() if owner == experiment]
        return [self.dataset(experiment), *(f for name in names for f in self.figure_files(name))]

    @property
    def datasets(self) -> dict[str, str]:
        return {name: self.dataset(name) for name in self.runs}

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """What a reference must match: all but the base seed, the folder and the batch sizes."""
        sections = self.config.sections.items()
        return {name: s.model_dump(mode="json", exclude={"batch"}) for name, s in sections}

    def gather(self, experiment: str) -> Job:
        runs, output = self.runs[experiment], self.dataset(experiment)
        arguments = runs.source | {"output": output}
        depends = runs.key, runs.section.seeds
        return Job(["neuraltd.pipeline.gather"], arguments, runs.batches, [output], depends)

    def figure(self, name: str) -> Job:
        experiment, outputs = self.figures[name], self.figure_files(name)
        dataset = self.dataset(experiment)
        return Job(
            ["neuraltd.analysis.draw", analysis(experiment)],
            {"experiment": experiment, "name": name, "dataset": dataset, "outputs": outputs},
            [dataset],
            outputs,
            (name, self.gather(experiment).key, versions(PLOTTING_LIBRARIES)),
        )

    def timing(self, experiment: str) -> Job:
        runs, output = self.runs[experiment], self.path(f"results/timings/{experiment}.json")
        return Job(
            ["neuraltd.pipeline.timing", f"neuraltd.experiments.{experiment}.timing"],
            {"experiment": experiment, "settings": runs.settings, "output": output},
            outputs=[output],
            depends=runs.key,
        )

    @cached_property
    def judge(self) -> Job:
        files = {
            "claims": self.path("reports/claims.json"),
            "summaries": self.path("reports/summaries.json"),
        }
        return Job(
            ["neuraltd.analysis.judge", *map(analysis, self.runs)],
            {"datasets": self.datasets} | files,
            list(self.datasets.values()),
            list(files.values()),
            [self.gather(name).key for name in self.runs],
        )

    @cached_property
    def changes(self) -> dict[str, Any]:
        """How these settings differ from the committed ones."""
        file = reference_file(self.home, "expected.json")
        return changed_settings(file, self.config.general.seed, self.settings)

    @cached_property
    def report(self) -> Job:
        timed = [name for name in self.runs if source_file(f"neuraltd.experiments.{name}.timing")]
        timings = {name: self.timing(name) for name in timed}
        figures = {name: self.figure(name) for name in self.figures}
        earlier = [self.judge, *figures.values(), *timings.values()]
        facts = {
            "outdir": str(self.outdir),
            "jobs": {name: len(runs.batches) for name, runs in self.runs.items()},
            "changes": self.changes,
        }
        files = {
            "datasets": self.datasets,
            "figures": {name: [self.figures[name], j.outputs[0]] for name, j in figures.items()},
            "timings": {name: job.outputs[0] for name, job in timings.items()},
            "statistics": self.judge.outputs,
            "output": self.path("reports/index.html"),
        }
        return Job(
            ["neuraltd.report.main", *map(analysis, self.runs)],
            facts | files,
            [*self.datasets.values(), *(file for job in earlier for file in job.outputs)],
            [self.path("reports/index.html")],
            (facts, templates_hash(), [job.key for job in earlier]),
        )

    def _measurement(self, module: str, reference: Path) -> Job:
        probes = {
            name: {
                "source": probe.source,
                "tolerance": getattr(run_module(name), "PROBE_TOLERANCE", PROBE_TOLERANCE),
            }
            for name, probe in self.probes.items()
        }
        arguments = {
            "reference": str(reference),
            "base_seed": self.config.general.seed,
            "settings": self.settings,
            "statistics": self.judge.outputs,
            "probes": probes,
        }
        batches = [file for probe in self.probes.values() for file in probe.batches]
        return Job([module], arguments, [*batches, *self.judge.outputs])

    @cached_property
    def verify(self) -> Job:
        file = reference_file(self.home, self.config.general.reference)
        matching_reference(file, self.settings)  # refuse now, not after all the training
        return self._measurement("neuraltd.verify.check", file)

    @cached_property
    def update_reference(self) -> Job:
        file = Path("reports", self.config.general.reference)
        return self._measurement("neuraltd.verify.update", file)
