"""The jobs of `snakemake sensitivity`. Readings train by the main workflow's own rule."""

from functools import cached_property

from neuraltd.pipeline.jobs import PLOTTING_LIBRARIES, Job, Training, versions
from neuraltd.pipeline.plan import Plan, analysis, templates_hash
from neuraltd.pipeline.train import library_versions
from neuraltd.records import read_json
from neuraltd.sources import digest

FIRST_FRESH_SEED = 10_000  # beyond every seed that a section may ask for


class SensitivityPlan:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.studies = plan, plan.config.studies
        self.trainings = {name: self._trainings(name, 0) for name in self.studies}
        self.fresh = {name: self._trainings(name, FIRST_FRESH_SEED) for name in self.studies}

    def _trainings(self, study: str, first_seed: int) -> list[Training]:
        experiment = self.studies[study].experiment
        return [
            self.plan.training(experiment, reading.settings, first_seed=first_seed)
            for reading in self.plan.config.readings[study]
        ]

    def _file(self, name: str) -> str:
        return self.plan.path(f"results/sensitivity/{name}.json")

    @property
    def all_trainings(self) -> list[Training]:
        return [t for group in (*self.trainings.values(), *self.fresh.values()) for t in group]

    def study(self, name: str) -> Job:
        study, trainings = self.studies[name], self.trainings[name]
        declared = study.model_dump(mode="json", include={"experiment", "best"})
        output = self._file(f"studies/{name}")
        return Job(
            ["neuraltd.sensitivity.study", analysis(study.experiment)],
            declared
            | {
                "name": name,
                "choices": list(study.choices),
                "sources": [training.source for training in trainings],
                "output": output,
            },
            [file for training in trainings for file in training.batches],
            [output],
            (name, declared, list(study.choices), [(t.key, t.section.seeds) for t in trainings]),
        )

    @cached_property
    def choose(self) -> Job:
        studies = [self.study(name) for name in self.studies]
        files = [job.outputs[0] for job in studies]
        claims, output = self.plan.judge.outputs[0], self._file("curves")
        return Job(
            ["neuraltd.sensitivity.curves"],
            {"studies": files, "claims": claims, "output": output},
            [*files, claims],
            [output],
            [job.key for job in (*studies, self.plan.judge)],
        )

    def report(self) -> Job:
        """The last job. Its inputs are known only once `choose` has run."""
        curves = self.choose.outputs[0]
        fresh = {
            curve["id"]: self.fresh[best["study"]][best["reading"]].source
            for curve in read_json(curves)
            if (best := curve["favourite"])
        }
        files = {
            "page": self.plan.path("reports/sensitivity.html"),
            "summary": self.plan.path("reports/sensitivity.json"),
            "dataset": self.plan.path("results/sensitivity.nc"),
        }
        studies = {name: study.model_dump(mode="json") for name, study in self.studies.items()}
        stamp = {
            "base_seed": self.plan.config.general.seed,
            "key": self.choose.key,
            "code_hash": digest(sorted({t.code_hash for t in self.all_trainings})),
            "library_versions": library_versions(),
        }
        facts = {"studies": studies, "stamp": stamp, "changes": self.plan.changes}
        experiments = {study.experiment: None for study in self.studies.values()}
        judged = self.choose.arguments["studies"]
        return Job(
            ["neuraltd.sensitivity.report", *map(analysis, experiments)],
            {"curves": curves, "fresh": fresh, "judged": judged} | facts | files,
            [curves, *judged, *(file for source in fresh.values() for file in source["batches"])],
            list(files.values()),
            (facts, templates_hash(), versions(PLOTTING_LIBRARIES)),
        )
