"""Learning rules on a random walk that pays 1 at its right end, with a weight for each state."""

import numpy as np
import xarray as xr

from neuraltd import plugins
from neuraltd.core.rules import Transition
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import ComparesRules, Count, Discount, Rate, Units, ours
from neuraltd.tasks.tables import tabulate


class Settings(ComparesRules):
    states: Units = ours("states between the two ends")
    discount: Discount = ours("the discount γ")
    alpha: Rate = ours("the step size α")
    steps: Count = ours("transitions in a run")


def learn(settings: Settings, method: str, rng: np.random.Generator) -> np.ndarray:
    """The values that a rule with no state of its own learns from uniformly drawn states."""
    rule, parameters = plugins.find("rules", method), settings.parameters_of(method)
    features = np.eye(settings.states + 2)[:, 1:-1]  # both ends have the value 0
    theta = np.zeros(settings.states)
    for state, right in rng.integers([1, 0], [settings.states + 1, 2], (settings.steps, 2)):
        after = state + 2 * right - 1
        phi, next_phi = features[state], features[after]
        delta = (after > settings.states) + (theta * (settings.discount * next_phi - phi)).sum()
        theta = theta + rule(Transition(delta, settings.discount, phi, next_phi), **parameters)
    return theta


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    truth = np.zeros(settings.states + 2)
    truth[-1] = 1 / settings.discount  # stands for the reward
    for _ in range(10_000):
        truth[1:-1] = settings.discount * (truth[:-2] + truth[2:]) / 2
    runs = []
    for method in settings.methods:
        for seed in seeds.indices:
            theta = learn(settings, method, seeds.rng(seed, Purpose.DATA))
            diverged = not np.isfinite(theta).all()
            error = np.inf if diverged else np.sqrt(np.square(theta - truth[1:-1]).mean())
            runs.append({"error": error, "final_weights": theta, "diverged": diverged})
    grid = {"algorithm": (settings.methods, "algorithm"), "seed": (seeds.indices, "seed")}
    variables = {
        "error": ((), "RMS error"),
        "final_weights": (("state",), "value"),
        "diverged": ((), "whether the run overflowed"),
    }
    return tabulate(runs, grid, variables)
