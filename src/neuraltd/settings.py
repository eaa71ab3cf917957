"""The pieces from which each experiment declares its settings.

    class Settings(Section):
        discount: Discount = paper("the discount γ")
        steps: Values[Positive] = tuned("step sizes")
        sweeps: Annotated[Whole, Field(ge=1, le=10_000)] = ours("rounds of policy iteration")

The values live in config.yaml. Every number is bounded, far above real use. The description and
the mark appear in the report and in docs/configuration.md.
"""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _spelled_out(value: object) -> object:
    """Read `1e3`, which YAML hands over as text, as the whole number that it is."""
    try:
        number = Decimal(value) if isinstance(value, str) else None
        return int(number) if number is not None and number % 1 == 0 else value
    except InvalidOperation:
        return value


def _distinct(values: list[T]) -> list[T]:
    if any(value in values[:at] for at, value in enumerate(values)):
        raise ValueError("a value is repeated; list each once")
    return values


Whole = Annotated[int, BeforeValidator(_not_a_flag), BeforeValidator(_spelled_out)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1, le=1_000_000)]
SeedCount = Annotated[Whole, Field(ge=1, le=10_000)]
Units = Annotated[Whole, Field(ge=1, le=1_000)]
Rate = Annotated[Number, Field(ge=0, le=1_000)]
Positive = Annotated[Number, Field(gt=0, le=1_000)]
Probability = Annotated[Number, Field(ge=0, le=1)]
Discount = Annotated[Number, Field(gt=0, lt=1)]
Values = Annotated[list[T], Field(min_length=1, max_length=200), AfterValidator(_distinct)]


def paper(description: str) -> Any:
    """Mark a setting whose committed value the paper states."""
    return Field(description=description, json_schema_extra={"source": "paper"})


def script(description: str) -> Any:
    """Mark a setting that the paper leaves open, and that a public script matching it gives."""
    return Field(description=description, json_schema_extra={"source": "script"})


def ours(description: str) -> Any:
    """Mark a setting that the paper leaves open."""
    return Field(description=description, json_schema_extra={"source": "ours"})


def tuned(description: str) -> Any:
    """Mark a setting of ours whose value was picked after seeing pilot results."""
    return Field(description=description, json_schema_extra={"source": "tuned"})


class Group(BaseModel):
    """Settings that belong together. A field that holds a Group needs no mark of its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Section(Group):
    """One experiment's section of the config. Neither field here changes any seed's values."""

    seeds: SeedCount = ours("independent runs of each condition")
    batch: SeedCount = ours("seeds in one training job")
