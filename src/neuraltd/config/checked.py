"""The whole config, checked before any job starts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from neuraltd import plugins
from neuraltd.config.nested import flattened, merged
from neuraltd.config.studies import Study, readings_of
from neuraltd.config.validation import unknown_key, validated
from neuraltd.errors import UserError
from neuraltd.settings import Group, Number, Section, Values, Whole, ours


def _folder(text: object) -> str:
    if text is None:
        raise ValueError("it is empty; write . for the current folder")
    if not isinstance(text, str):  # 007 and 1.10 have already lost digits as numbers
        raise ValueError("put ./ before a name that reads as a number or a date")
    if not text.strip() or re.search(r"[{}<>\x00-\x1f]", text):
        raise ValueError("a name cannot be blank, or hold braces, <, > or control characters")
    if Path(text).expanduser().is_file():
        raise ValueError("that is a file, not a folder")
    return text


def _reference_name(text: str) -> str:
    if Path(text).name != text or not Path(text).match("expected*.json"):
        raise ValueError("expected a file name of the form expected*.json")
    return text


def _experiment_names(value: object) -> object:
    names = [value] if isinstance(value, str) and value != "all" else value
    if isinstance(names, list) and any(name not in experiments() for name in names):
        raise ValueError(f"the experiments are {', '.join(experiments())}")
    return names


class General(Group):
    """The settings that belong to no experiment."""

    outdir: Annotated[str, BeforeValidator(_folder)] = ours(
        "the folder that holds results/, reports/ and logs/"
    )
    seed: Annotated[Whole, Field(ge=0, le=2**32 - 1)] = ours("the base seed")
    reference: Annotated[str, AfterValidator(_reference_name)] = ours(
        "the file in reports/ that `verify` reads and `update_reference` writes"
    )
    experiments: Annotated[Literal["all"] | Values[str], BeforeValidator(_experiment_names)] = ours(
        "the experiments that the report, `verify` and `sensitivity` cover"
    )
    figure_width: Annotated[Number, Field(ge=3, le=20)] = ours("the width of figures, in inches")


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

    @property
    def chosen(self) -> list[str]:
        """The experiments that the report covers."""
        wanted = self.general.experiments
        return [name for name in self.sections if wanted == "all" or name in wanted]


def experiments() -> list[str]:
    """Every folder under experiments/ that has a run.py."""
    return list(plugins.experiments())


def run_module(experiment: str) -> ModuleType:
    """An experiment's run.py."""
    return plugins.experiment_module(experiment, "run")


def _with_nulls(value: object) -> object:
    """`--config` hands over each nested value as text, null too."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(item) for key, item in value.items()}
    return None if value in ("null", "None", "~") else value


def section(experiment: str, values: object, path: str) -> Section:
    """An experiment's settings; `path` says where in the config they came from."""
    return validated(run_module(experiment).Settings, _with_nulls(values), path)


def _followed(config: Mapping[str, Any], name: str, followers: tuple[str, ...] = ()) -> Any:
    own = config[name]
    if not isinstance(own, Mapping) or "follows" not in own:
        return own
    others = [key for key in experiments() if key in config and key not in (name, *followers)]
    if (leader := own["follows"]) not in others:
        raise UserError(
            f"{name}.follows: {leader!r} is refused. Allowed: one of {', '.join(others)}."
        )
    values = _followed(config, leader, (name, *followers))
    section(leader, values, leader)  # a fault is named where it stands
    shared = {k: v for k, v in values.items() if k in run_module(name).Settings.model_fields}
    return merged(shared, {key: value for key, value in own.items() if key != "follows"})


def resolved(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config, where a section that `follows` another has taken the settings that it omits."""
    names = experiments()
    return {key: _followed(config, key) if key in names else config[key] for key in config}


def _readings(name: str, study: Study, sections: dict[str, Section]) -> list[Reading]:
    path = f"sensitivity.{name}"
    if not name.isidentifier():
        raise UserError(f"{path}: a study's name is a target, so use letters, digits and _ alone.")
    if study.experiment not in sections:
        raise UserError(
            f"{path}.experiment: {study.experiment!r} is refused."
            f" Allowed: one of {', '.join(sections)}."
        )
    base = merged(sections[study.experiment].model_dump(mode="json"), study.fixed)
    readings = []
    for choices in readings_of(study):
        settings = section(study.experiment, merged(base, study.with_ties(choices)), path)
        read = flattened(settings.model_dump(mode="json"))  # 1e-4 is text until it is checked
        readings.append(Reading({k: read.get(k, value) for k, value in choices.items()}, settings))
    return readings


def checked(config: Mapping[str, Any]) -> Config:
    """The config as models, with the experiments in the order of their sections."""
    names = experiments()
    valid = [*General.model_fields, *Studies.model_fields, *names, "project"]
    for key in config:
        if key not in valid:
            raise unknown_key(str(key), valid)
    general = validated(General, {k: v for k, v in config.items() if k in General.model_fields})
    for name in names:
        if name not in config:
            raise UserError(f"{name}: missing. Every folder in experiments/ needs its section.")
    config = resolved(config)
    sections = {name: section(name, config[name], name) for name in config if name in names}
    studies = validated(Studies, {"sensitivity": config.get("sensitivity", {})}).sensitivity
    readings = {name: _readings(name, study, sections) for name, study in studies.items()}
    return Config(general, sections, studies, readings)
