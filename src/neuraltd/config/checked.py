"""The whole config, checked before any job starts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from neuraltd.config.nested import merged
from neuraltd.config.studies import Study, readings_of
from neuraltd.config.validation import unknown_key, validated
from neuraltd.errors import UserError
from neuraltd.settings import Group, Section, Whole, ours
from neuraltd.sources import PACKAGE

MOST_MEGABYTES = 16_000


def _folder(text: object) -> str:
    if text is None:
        raise ValueError("it is empty; write . for the current folder")
    if not isinstance(text, str):  # 007 and 1.10 have already lost digits as numbers
        raise ValueError("put ./ before a name that reads as a number or a date")
    if not text.strip() or re.search(r"[{}\x00-\x1f]", text):
        raise ValueError("a folder's name cannot be blank, or hold braces or control characters")
    if Path(text).expanduser().is_file():
        raise ValueError("that is a file, not a folder")
    return text


def _reference_name(text: str) -> str:
    if Path(text).name != text or not Path(text).match("expected*.json"):
        raise ValueError("expected a file name of the form expected*.json")
    return text


class General(Group):
    """The settings that belong to no experiment."""

    outdir: Annotated[str, BeforeValidator(_folder)] = ours(
        "the folder that holds results/, reports/ and logs/"
    )
    seed: Annotated[Whole, Field(ge=0, le=2**32 - 1)] = ours("the base seed")
    reference: Annotated[str, AfterValidator(_reference_name)] = ours(
        "the file in reports/ that `verify` reads and `update_reference` writes"
    )


class Studies(Group):
    sensitivity: dict[str, Study]


@dataclass(frozen=True)
class Reading:
    """One combination of a study's choices, and the settings that it gives."""

    choices: dict[str, Any]
    settings: Section


@dataclass(frozen=True)
class Config:
    general: General
    sections: dict[str, Section]
    studies: dict[str, Study]
    readings: dict[str, list[Reading]]


def experiments() -> list[str]:
    """Every folder under experiments/ that has a run.py."""
    return sorted(file.parent.name for file in PACKAGE.glob("experiments/*/run.py"))


def run_module(experiment: str) -> ModuleType:
    """An experiment's run.py."""
    return import_module(f"neuraltd.experiments.{experiment}.run")


def job_megabytes(experiment: str, settings: Section) -> float:
    """The arrays that one training job holds, by the experiment's own estimate if it has one."""
    estimate = getattr(run_module(experiment), "megabytes", lambda settings: 0)
    return estimate(settings) * min(settings.batch, settings.seeds)


def section(experiment: str, values: object, path: str) -> Section:
    """An experiment's settings; `path` says where in the config they came from."""
    settings = validated(run_module(experiment).Settings, values, path)
    if (needed := job_megabytes(experiment, settings)) > MOST_MEGABYTES:
        raise UserError(
            f"{path}: one job would need about {needed:,.0f} MB, and the limit is"
            f" {MOST_MEGABYTES:,} MB. Lower `batch`, or the sizes in this section."
        )
    return settings


def _readings(name: str, study: Study, sections: dict[str, Section]) -> list[Reading]:
    path = f"sensitivity.{name}"
    if study.experiment not in sections:
        raise UserError(
            f"{path}.experiment: {study.experiment!r} is refused."
            f" Allowed: one of {', '.join(sections)}."
        )
    base = merged(sections[study.experiment].model_dump(mode="json"), study.fixed)
    return [
        Reading(choices, section(study.experiment, merged(base, choices), path))
        for choices in readings_of(study)
    ]


def checked(config: Mapping[str, Any]) -> Config:
    """The config as models, with the experiments in the order of their sections."""
    names = experiments()
    valid = [*General.model_fields, *Studies.model_fields, *names]
    for key in config:
        if key not in valid:
            raise unknown_key(str(key), valid)
    general = validated(General, {k: v for k, v in config.items() if k in General.model_fields})
    for name in names:
        if name not in config:
            raise UserError(f"{name}: missing. Every folder in experiments/ needs its section.")
    sections = {name: section(name, config[name], name) for name in config if name in names}
    studies = validated(Studies, {"sensitivity": config.get("sensitivity", {})}).sensitivity
    readings = {name: _readings(name, study, sections) for name, study in studies.items()}
    return Config(general, sections, studies, readings)
