"""Train and compare learning rules from Python, on the driver that the workflow uses."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import gymnasium as gym
import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from neuraltd import plugins
from neuraltd.core.rules import Projection
from neuraltd.engine.agent import Agent, Rule, Task, preferences
from neuraltd.engine.block import LANES
from neuraltd.engine.driver import train
from neuraltd.engine.rule_kernels import is_switch, rule_name
from neuraltd.errors import UserError
from neuraltd.library.checks import floats, number, whole
from neuraltd.library.gym_checks import one_of
from neuraltd.library.gym_task import task_for
from neuraltd.seeds import Purpose, Seeds
from neuraltd.tasks.q_runs import as_dataset

DEFAULT_RULE = "normalised_gq"
STEP_SIZES = {"alpha": (1e-4, 1e-4), "beta": (0.1, 1e-4)}
"""Lee & Anderson's for the arm. They serve a rule that has no defaults of its own."""
UNBOUNDED = 1e30  # environments often write float32's largest number for "no bound"


def train_greedy_gq(
    env: Any,
    *,
    rule: Rule | None = None,
    episodes: int = 500,
    discount: float = 0.99,
    max_steps: int = 10_000,
    seed: int | Sequence[int] = 0,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Learn Q by a rule: by default `normalised_gq`, or with `rule="greedy_gq"` Algorithm 1.

    Args:
        env: a Gymnasium environment with Box or Discrete observations and Discrete or bounded Box
            actions; or an environment plug-in; or the name of either.
        rule: a rule's name, or a function. Without one, giving any of the paper's settings (alpha,
            beta, projection or cross_block) selects Algorithm 1.
        episodes, discount: how many episodes, and γ.
        max_steps: truncates an episode that `env` has not ended by then.
        seed: of the weights, the exploration and the environment. Several run side by side, and
            each gives what it would give alone.
        progress: show a progress bar.
        options: the rule's parameters, such as `alpha` and `beta`, each a number or a pair for
            (hidden layer, output layer); and the agent's options, which docs/api.md lists: hidden,
            init_scale, fan_in, centre, radius, scale_observations, scale_rewards, exploration,
            final_exploration, search_iterations, projection and cross_block.

    Returns:
        `episode_return`, `steps`, `terminated` and `exploration` by `episode`, `diverged`, and the
        final network, which `QNetwork.from_run` rebuilds. Several seeds add the dimension `seed`.
        A run that diverges warns, and its return is minus infinity from there on.
    """
    if rule is None:
        rule = (
            "greedy_gq" if {*STEP_SIZES, "projection", "cross_block"} & {*options} else DEFAULT_RULE
        )
    chosen = np.ravel(np.array(seed, object)).tolist()
    data = _train(env, {"": (rule, options)}, chosen, episodes, discount, max_steps, progress)
    settings = json.loads(data.attrs["settings"])
    settings |= settings.pop("methods")[""] | {"seed": np.asarray(seed).tolist()}
    data = data.squeeze(["algorithm"] if np.ndim(seed) else ["algorithm", "seed"], drop=True)
    return data.assign_attrs(settings=json.dumps(settings))


def compare(
    env: Any,
    methods: Sequence[Rule] | Mapping[str, Rule],
    *,
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    seeds: int | Sequence[int] = 16,
    episodes: int = 500,
    discount: float = 0.99,
    max_steps: int = 10_000,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Train several rules on the same seeds, so that their runs are paired.

    Args:
        methods: rules' names or functions, or a dictionary of them by label.
        parameters: by label, the parameters and options of that method alone.
        seeds: how many, counted from 0, or a list of them.
        options: as in `train_greedy_gq`. A parameter goes to every rule that has it.

    Returns:
        What `train_greedy_gq` does, with the dimensions `algorithm` and `seed`.
    """
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else list(methods)
        methods = {rule if isinstance(rule, str) else rule_name(rule): rule for rule in listed}
        if len(methods) < len(listed):
            raise UserError("two methods share a name; give methods as a dictionary by label")
    if not methods:
        raise UserError("methods must hold at least one rule")
    parameters = parameters or {}
    for label in parameters:
        one_of("each key of parameters", label, methods)
    own = {name: plugins.parameters(plugins.find("rules", rule)) for name, rule in methods.items()}
    anyones = {name for names in own.values() for name in names}
    given = {}
    for label, rule in methods.items():
        shared = {key: v for key, v in options.items() if key in own[label] or key not in anyones}
        given[label] = rule, shared | dict(parameters.get(label, {}))
    chosen = np.ravel(seeds).tolist() if np.ndim(seeds) else list(range(whole("seeds", seeds)))
    return _train(env, given, chosen, episodes, discount, max_steps, progress)


@dataclass(frozen=True)
class _OwnSeeds(Seeds):
    """Each index is a base seed of its own."""

    def rng(self, index: int, purpose: Purpose) -> np.random.Generator:
        return Seeds(index, range(1)).rng(0, purpose)


def _train(
    env: Any,
    methods: Mapping[str, tuple[Rule, dict[str, Any]]],
    chosen: list[Any],
    episodes: int,
    discount: float,
    max_steps: int,
    progress: bool,
) -> xr.Dataset:
    indices: Any = [whole("seed", seed, 0) for seed in chosen]
    if not indices or len(set(indices)) < len(indices):
        raise UserError(f"give at least one seed, and none twice, not {chosen}")
    seeds, count = _OwnSeeds(0, indices), len(methods) * len(indices)
    lengths = whole("episodes", episodes), whole("max_steps", max_steps)
    env = gym.make(env) if isinstance(env, str) and env in gym.registry else env
    task = task_for(env, *lengths, number("discount", discount, 0, 1), copies=count > 1)
    agents = [_agent(env, task, rule, **options) for rule, options in methods.values()]
    with tqdm(total=count * task.episodes, unit="episode", disable=not progress) as bar:
        lanes = LANES if len(indices) > 1 else 1
        runs = train(task, agents, seeds, lanes=lanes, progress=bar.update if progress else None)
    if lost := runs.diverged.sum():
        advice = f"{lost} of {count} runs diverged; try a smaller alpha or beta"
        warnings.warn(advice, RuntimeWarning, 3)
    data = as_dataset(runs, seeds, {"algorithm": (list(methods), "method")}, worst=-np.inf)
    level = {"long_name": "ε, softmax's temperature or the noise's standard deviation"}
    data["exploration"] = data.steps.dims, runs.levels, level
    described = {
        label: {"rule": rule_name(agent.function)}
        | {name: getattr(agent, name) for name in _RECORDED}
        | agent.all_parameters
        for label, agent in zip(methods, agents, strict=True)
    }
    settings = {"discount": task.discount, "max_steps": task.max_steps, "methods": described}
    return data.assign_attrs(settings=json.dumps(settings, default=lambda value: value.tolist()))


_RECORDED = (
    *("hidden", "init_scale", "fan_in", "scale_observations", "scale_rewards", "exploration"),
    *("final_exploration", "search_iterations", "projection", "cross_block"),
)


def _agent(
    env: Any,
    task: Task,
    rule: Rule,
    /,
    centre: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    **options: Any,
) -> Agent:
    """What the caller gives comes first, then what the rule's file asks for, then the defaults."""
    function = plugins.find("rules", rule)
    known = plugins.parameters(function)
    parameters = {k: size for k, size in STEP_SIZES.items() if known.get(k, 0) is None}
    given: dict[str, Any] = {}
    for name, value in options.items():
        if name in known:
            parameters[name] = value if is_switch(value) else _pair(name, value, name in STEP_SIZES)
        elif name in _RECORDED:
            given[name] = _checked(name, value, task)
        else:
            raise UserError(
                f"{name} is neither a parameter of {rule_name(function)} ({', '.join(known)})"
                f" nor an option ({', '.join(('centre', 'radius', *_RECORDED))})"
            )
    fixed = centre is not None or radius is not None
    if fixed and given.setdefault("scale_observations", False):
        raise UserError("give either centre and radius, or scale_observations")
    agent = Agent(function, parameters, **_scaling(env, task, centre, radius))
    return replace(agent, **preferences(function) | given)


def _checked(name: str, value: Any, task: Task) -> Any:
    match name:
        case "hidden":
            return whole(name, value, 1, 10_000)
        case "search_iterations":
            return whole(name, value, 0, 1e6)
        case "final_exploration":
            return number(name, value, 0, 1)
        case "init_scale":
            return _pair(name, value, True)
        case "exploration":
            noisy = "gaussian" if task.spaces.continuous else "softmax"
            return one_of(name, value, ("epsilon_greedy", "greedy", noisy, "random"))
        case "projection":
            return one_of(name, value, get_args(Projection))
    shapes = ((), (2,)) if name == "fan_in" else ((),)
    if np.shape(value) not in shapes or not np.isin(value, (0, 1)).all():
        raise UserError(f"{name} must be True or False, not {value!r}")
    return np.asarray(value, bool).tolist()


def _pair(name: str, value: ArrayLike, unsigned: bool) -> Any:
    numbers = floats(name, value)
    if numbers.shape not in ((), (2,)) or (unsigned and (numbers < 0).any()):
        signs = ", none negative" if unsigned else ""
        raise UserError(f"{name} must be one number or two{signs}, not {value!r}")
    return numbers.tolist()


def _scaling(env: Any, task: Task, centre: Any, radius: Any) -> dict[str, Any]:
    """By default, each bounded component of an observation is mapped onto [−1, 1]."""
    low, high = -np.ones(task.spaces.states), np.ones(task.spaces.states)
    if isinstance(space := getattr(env, "observation_space", None), gym.spaces.Box):
        bounded = (space.low > -UNBOUNDED) & (space.high < UNBOUNDED) & (space.low < space.high)
        low, high = (
            np.where(bounded, *pair).astype(float) for pair in ((space.low, -1), (space.high, 1))
        )
    shift = floats("centre", (low + high) / 2 if centre is None else centre, low.shape)
    spread = floats("radius", (high - low) / 2 if radius is None else radius, low.shape)
    if (spread <= 0).any():
        raise UserError("radius must be positive")
    return {"shift": shift.ravel(), "gain": 1 / spread.ravel()}
