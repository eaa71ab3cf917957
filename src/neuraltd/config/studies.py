"""A study: a declared space of readings, and the design that picks from it."""

import itertools
import math
import random
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from neuraltd.settings import Group, Values, Whole

MOST_READINGS = 5_000


class Best(Group):
    """A paper's claim that the first value of a choice scores highest."""

    summary: str = Field(description="the id of the @summary that scores a reading")
    statement: str = Field(description="the claim, in words")
    choice: str = Field(description="the choice whose first value is said to be best")


class Study(Group):
    """Readings of one experiment."""

    experiment: str = Field(description="the section that each reading starts from")
    design: Literal["all", "sample", "one_at_a_time"] = Field(
        default="all",
        description="every combination, a balanced sample, or single changes to the first values",
    )
    readings: Annotated[Whole, Field(ge=1, le=MOST_READINGS)] = Field(
        default=MOST_READINGS, description="the size of the sample"
    )
    fixed: dict[str, Any] = Field(default={}, description="overrides for every reading")
    choices: Annotated[dict[str, Values[Any]], Field(min_length=1)] = Field(
        description="each setting to vary (dotted if nested) with its values, the default first"
    )
    tied: dict[str, str] = Field(
        default={}, description="further settings, each with the choice whose value it takes"
    )
    keeps_paper: dict[str, list[Any]] = Field(
        default={}, description="for some choices, the values that keep all that the paper states"
    )
    seed: Annotated[Whole, Field(ge=0, le=2**32 - 1)] | None = Field(
        default=None, description="a base seed of its own, for tuning, which `sensitivity` omits"
    )
    score: str = Field(default="", description="the variable that a sweep plots, if not the first")
    best: Best | None = Field(default=None, description="a claim about the best value of a choice")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.design == "all" and math.prod(map(len, self.choices.values())) > MOST_READINGS:
            raise ValueError(f"over {MOST_READINGS:,} combinations; use `design: sample`")
        if self.best and self.best.choice not in self.choices:
            raise ValueError(f"best.choice must be one of {', '.join(self.choices)}")
        if unknown := sorted(self.keeps_paper.keys() - self.choices.keys()):
            raise ValueError(f"keeps_paper.{unknown[0]} must be one of {', '.join(self.choices)}")
        for setting, choice in self.tied.items():
            if choice not in self.choices or setting in self.choices:
                raise ValueError(f"tied.{setting} must name a choice, and must not be one itself")
        return self

    def with_ties(self, choices: dict[str, Any]) -> dict[str, Any]:
        """A reading's choices, and the settings that are tied to them."""
        return choices | {setting: choices[choice] for setting, choice in self.tied.items()}


def balanced_sample(sizes: list[int], count: int) -> list[tuple[int, ...]]:
    """Distinct rows of indices in which each column's values occur equally often, within one."""
    rng = random.Random(0)
    columns = [rng.sample([at % size for at in range(count)], count) for size in sizes]
    rows = list(zip(*columns, strict=True))
    seen = Counter(rows)
    for _ in range(500 * count):  # a swap within a column keeps the balance
        if len(seen) == count:
            break
        i, j, column = rng.randrange(count), rng.randrange(count), rng.randrange(len(sizes))
        if seen[rows[i]] > 1:
            seen -= Counter([rows[i], rows[j]])
            rows[i], rows[j] = (
                (*rows[a][:column], rows[b][column], *rows[a][column + 1 :])
                for a, b in ((i, j), (j, i))
            )
            seen.update([rows[i], rows[j]])
    return sorted(set(rows))


def readings_of(study: Study) -> list[dict[str, Any]]:
    """Each reading's value of every choice."""
    sizes = [len(values) for values in study.choices.values()]
    if study.design == "one_at_a_time":
        changes = [(at, value) for at, size in enumerate(sizes) for value in range(1, size)]
        rows = [
            tuple(value if column == at else 0 for column in range(len(sizes)))
            for at, value in [(0, 0), *changes]
        ]
    elif study.design == "sample" and study.readings < math.prod(sizes):
        rows = balanced_sample(sizes, study.readings)
    else:
        rows = list(itertools.product(*map(range, sizes)))
    choices = study.choices.items()
    return [{k: values[at] for (k, values), at in zip(choices, row, strict=True)} for row in rows]
