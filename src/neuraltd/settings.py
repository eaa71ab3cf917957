"""The pieces from which each experiment declares its settings.

    class Settings(Section):
        discount: Discount = paper("the discount γ")
        steps: Values[Positive] = tuned("step sizes")
        sweeps: Annotated[Whole, Field(ge=1, le=10_000)] = ours("rounds of policy iteration")

The values live in config.yaml. Every number is bounded, far above real use. The description and
the mark appear in the report and in docs/configuration.md.
"""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from neuraltd import plugins
from neuraltd.errors import UserError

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


def _distinct[T](values: list[T]) -> list[T]:
    if any(value in values[:at] for at, value in enumerate(values)):
        raise ValueError("a value is repeated; list each once")
    return values


def _parameter(value: object) -> object:
    """Read numbers and flags that arrive as text, as those of `--config` do."""
    if isinstance(value, list):
        return [_parameter(item) for item in value]
    if str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    try:
        return float(str(value))
    except ValueError:
        return value


def _named(kind: plugins.Kind) -> AfterValidator:
    def check(name: str) -> str:
        if name not in (known := plugins.files(kind)):
            raise ValueError(f"the {kind} are {', '.join(known)}")
        return name

    return AfterValidator(check)


Whole = Annotated[int, BeforeValidator(_not_a_flag), BeforeValidator(_spelled_out)]
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[Whole, Field(ge=1, le=1_000_000)]
SeedCount = Annotated[Whole, Field(ge=1, le=10_000)]
Units = Annotated[Whole, Field(ge=1, le=1_000)]
Rate = Annotated[Number, Field(ge=0, le=1_000)]
Positive = Annotated[Number, Field(gt=0, le=1_000)]
Probability = Annotated[Number, Field(ge=0, le=1)]
Discount = Annotated[Number, Field(gt=0, lt=1)]
DISTINCT = AfterValidator(_distinct)
Values = Annotated[list[T], Field(min_length=1, max_length=200), DISTINCT]
Parameter = Annotated[float | bool | list[float] | str, BeforeValidator(_parameter)]
RuleName = Annotated[str, _named("rules")]
OptimiserName = Annotated[str, _named("optimisers")]
ActivationName = Annotated[str, _named("activations")]
EnvironmentName = Annotated[str, _named("environments")]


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


class Comparison(Section):
    """A section whose `methods` are plug-ins of one kind. Each is trained by jobs of its own.

    VARIANTS holds the experiment's further names, each with the plug-in that it runs, or None.
    """

    KIND: ClassVar[plugins.Kind]
    VARIANTS: ClassVar[dict[str, str | None]] = {}

    methods: Values[str] = ours("the methods to compare")
    parameters: dict[str, dict[str, Parameter]] = Field(
        default={},
        description="each method's own parameters, by its name",
        json_schema_extra={"source": "ours"},
    )

    def plugin_of(self, method: str) -> str | None:
        """The name of the plug-in that a method runs."""
        return self.VARIANTS.get(method, method)

    def training_parts(self) -> list[Self]:
        """One method's work, in as many trainings as it needs to keep its jobs short.

        Parts differ in one setting, which is a list and names a dimension of the dataset.
        """
        return [self]

    def _defaults(self, method: str) -> dict[str, Any]:
        name = self.plugin_of(method)
        return plugins.parameters(plugins.find(self.KIND, name)) if name else {}

    def parameters_of(self, method: str, **shared: Any) -> dict[str, Any]:
        """The keyword arguments of a method's plug-in.

        Each is the first found in: `parameters`, `shared`, this section, the function's defaults.
        """
        given = dict(self) | shared | self.parameters.get(method, {})
        values = {key: given.get(key, default) for key, default in self._defaults(method).items()}
        if missing := [key for key, value in values.items() if value is None]:
            raise UserError(f"parameters.{method}.{missing[0]}: missing, and it has no default.")
        return values

    @model_validator(mode="after")
    def _known(self) -> Self:
        known = [*plugins.files(self.KIND), *self.VARIANTS]
        for method in [*self.methods, *self.parameters]:
            if method not in known:
                raise ValueError(f"{method!r} is not among the methods: {', '.join(known)}")
        for method, given in self.parameters.items():
            if unknown := sorted(given.keys() - (valid := self._defaults(method))):
                has = ", ".join(valid) or "none"
                raise ValueError(f"{method} has no parameter {unknown[0]!r}. It has {has}")
            for key, value in given.items():
                usual = getattr(self, key, valid[key])
                if isinstance(value, str) != (text := isinstance(usual, str)):
                    kind = "text" if text else "a number, a list of numbers, true or false"
                    raise ValueError(f"{method}'s {key} takes {kind}, so {value!r} is refused")
        return self


class ComparesRules(Comparison):
    """A section whose methods are learning rules."""

    KIND = "rules"


class ComparesOptimisers(Comparison):
    """A section whose methods are optimisers."""

    KIND = "optimisers"
