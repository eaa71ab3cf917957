"""Learn off-policy on Baird's counterexample, with his features and with networks on top of them.

The dashed action has no features and there are no biases, so its value stays at the true zero. The
solid action starts above that. It is therefore the greedy one, though it is seldom taken.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from neuraltd.core.environments.baird_counterexample import BEHAVIOUR, FEATURES, LAST, WEIGHTS
from neuraltd.core.q_network import initial_weights, layers
from neuraltd.core.types import Floats
from neuraltd.engine import exact
from neuraltd.engine.agent import Agent, Task, agent_for
from neuraltd.engine.driver import train
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import (
    ComparesRules,
    Count,
    Discount,
    Parameter,
    Positive,
    Rate,
    Units,
    Values,
    ours,
    tuned,
)
from neuraltd.tasks.tables import Run, labelled, tabulate

Model = Literal["linear", "frozen", "network"]
INPUTS = len(WEIGHTS)


class Settings(ComparesRules):
    """The counterexample, the models of Q, and the rules to compare."""

    parameters: dict[str, dict[str, Parameter]] = tuned("each rule's step sizes, by its name")
    models: Values[Model] = ours(
        "Q is `linear` in Baird's features, or a tanh `network` on them, or that network with "
        "its hidden layer `frozen`"
    )
    episodes: Count = ours("episodes in a run; the errors are measured after each")
    steps: Count = ours("steps in an episode")
    discount: Discount = ours("the discount γ")
    alpha: Rate = ours("the step size α of a rule that `parameters` gives none")
    beta: Rate = ours("the step size β of a rule that `parameters` gives none")
    hidden: Units = ours("hidden units")
    hidden_scale: Positive = ours("the random part of the hidden weights is U(± this)")
    output_scale: Positive = ours("the output weights start from U(± this)")
    start: Positive = ours("a network starts near this multiple of Baird's initial values")


def _weighted(features: Floats, weights: Floats) -> Floats:
    """The inner product over the last axis, in an order that no processor changes."""
    return np.asarray(sum(np.moveaxis(features * weights, -1, 0)))


def _hidden_outputs(v: Floats) -> Floats:
    """z in each state."""
    return exact.tanh(_weighted(FEATURES[:, None], v[:, :INPUTS]))


def _model(s: Settings, model: Model, rng: np.random.Generator) -> tuple[Floats, int, Floats]:
    """Each state's inputs, the hidden units that learn, and the initial weights."""
    if model == "linear":
        return FEATURES, 0, np.append(WEIGHTS, 0.0)
    weights = initial_weights(rng, INPUTS, s.hidden, (s.hidden_scale, s.output_scale))
    v, w = layers(weights, s.hidden)
    v[:, -1] = w[-1] = 0.0  # the biases
    v[:, :-1] += s.start * np.outer(w[:-1], WEIGHTS) / _weighted(w, w)
    return (_hidden_outputs(v), 0, w) if model == "frozen" else (FEATURES, s.hidden, weights)


def _errors(inputs: Floats, hidden: int, discount: float, weights: Floats) -> dict[str, Floats]:
    """The root mean squares, over the states, of the solid action's value and of its TD error."""
    if hidden:
        v, weights = layers(weights, hidden)
        inputs = _hidden_outputs(v)
    with np.errstate(all="ignore"):
        q = _weighted(inputs, weights[:-1])
        errors = {"value_error": q, "bellman_error": discount * np.maximum(q[LAST], 0.0) - q}
        return {name: np.sqrt(_weighted(e, e) / len(q)) for name, e in errors.items()}


def _agent(s: Settings, method: str, inputs: Floats, hidden: int, weights: Floats) -> Agent:
    agent = agent_for(method, s.parameters_of(method))
    return replace(
        agent,
        features=np.stack([inputs, 0 * inputs], axis=1),
        hidden=hidden,
        biases=False,
        weights=weights,
        scale_observations=False,
        exploration="random",
        behaviour=BEHAVIOUR,
    )


def _run(s: Settings, method: str, model: Model, seeds: Seeds) -> Run:
    """One seed's errors, from before its first step. They are infinite once they overflow."""
    inputs, hidden, weights = _model(s, model, seeds.rng(seeds.indices[0], Purpose.WEIGHTS))
    errors = partial(_errors, inputs, hidden, s.discount)
    task = Task("baird_counterexample", s.episodes, s.steps, s.discount)
    agent = _agent(s, method, inputs, hidden, weights)
    runs = train(task, [agent], seeds, watch=lambda _, weights: errors(weights))
    curves = {}
    for name, first in errors(weights).items():
        curve = np.append(first, runs.measures.get(name, np.full(s.episodes, np.nan)))
        curves[name] = np.where(np.isnan(curve), np.inf, curve)
    return curves | {"diverged": runs.diverged.any() or np.isinf(curves["value_error"]).any()}


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Train every rule with every model."""
    runs = [
        _run(settings, method, model, Seeds(seeds.base, range(seed, seed + 1)))
        for method in settings.methods
        for model in settings.models
        for seed in seeds.indices
    ]
    grid: dict[str, tuple[Sequence[object], str]] = {
        "algorithm": (settings.methods, "learning rule"),
        "model": (settings.models, "model of Q"),
        "seed": (seeds.indices, "seed"),
    }
    variables = {
        "value_error": (("step",), "RMS over the states of the solid action's value; truly zero"),
        "bellman_error": (("step",), "RMS over the states of the solid action's TD error"),
        "diverged": ((), "the weights or the errors overflowed"),
    }
    steps = settings.steps * np.arange(settings.episodes + 1)
    return tabulate(runs, grid, variables).assign_coords(
        step=labelled("step", steps, "steps taken")
    )
