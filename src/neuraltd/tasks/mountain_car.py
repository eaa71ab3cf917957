"""Policy evaluation on mountain car: the settings, data and scores that its experiments share."""

from typing import Literal, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from neuraltd.core.environments.mountain_car import HIGH, LOW
from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Transitions
from neuraltd.settings import Count, Discount, Rate, Section, paper, script
from neuraltd.tasks.car_policies import Steps, monte_carlo_values, roll_out, uniform_steps
from neuraltd.tasks.evaluation import NetworkSettings, or_infinite
from neuraltd.tasks.tables import labelled

Source = Literal["roll_outs", "uniform"]
Goal = Literal["restart", "terminal"]
ALWAYS = 1.0
"""The chance of the desired action under the policy that always pushes along the velocity."""


def collect(source: Source, rng: np.random.Generator, n: int, chance: float) -> Steps:
    """`n` steps of a policy, along its own roll-out or from uniformly drawn states."""
    return (roll_out if source == "roll_outs" else uniform_steps)(rng, n, chance)


def constant_td_errors(batch: Transitions) -> Floats:
    """The TD errors of the constant value that has the least sum of their squares on `batch`."""
    slopes = 1 - batch.discounts
    return slopes * (np.sum(slopes * batch.rewards) / np.sum(slopes * slopes)) - batch.rewards


class Truth(NamedTuple):
    """Some states (N, 2), the network's inputs for them, and their true values (N,)."""

    states: Floats
    inputs: Floats
    values: Floats

    def error(self, network: Network, weights: Floats) -> float:
        """The root mean square error of a network, which is infinite if it has diverged."""
        with np.errstate(over="ignore", invalid="ignore"):
            errors = network.values(weights, self.inputs) - self.values
            return float(or_infinite(np.sqrt(np.mean(errors * errors))))

    @property
    def constant_error(self) -> float:
        """The same error for the best constant, which is the mean of the true values."""
        return float(self.values.std())


class CarSettings(Section):
    """The task, the network's form and Newton's system."""

    network: NetworkSettings
    discount: Discount = script("the discount γ")
    goal: Goal = script(
        "what follows the goal: a new start whose value counts (`restart`), or nothing (`terminal`)"
    )
    scale_inputs: bool = script("map position and velocity onto [−1, 1]")
    regulariser: Rate = paper("c of Eq. 8")
    block_diagonal: bool = script("drop the Hessian's terms between layers, as J = diag implies")
    horizon: Count = script("steps after which a roll-out for the true value is cut")

    def _scaling(self) -> tuple[Floats, Floats]:
        if self.scale_inputs:
            return (HIGH + LOW) / 2, (HIGH - LOW) / 2
        return np.zeros(2), np.ones(2)

    def inputs(self, states: Floats) -> Floats:
        """What the network is given for `states`."""
        centre, radius = self._scaling()
        return (states - centre) / radius

    def described(self, data: xr.Dataset, sizes: ArrayLike, *dims: str) -> xr.Dataset:
        """`data`, with what rebuilds a network and its inputs from its weights."""
        centre, radius = self._scaling()
        formula = "input = (state − input_centre) / input_radius"
        return self.network.described(data, sizes, *dims).assign_coords(
            input=labelled("input", ["position", "velocity"], "the network's input"),
            input_centre=labelled("input", centre, f"centre, in {formula}"),
            input_radius=labelled("input", radius, f"radius, in {formula}"),
        )

    def batch_of(self, steps: Steps, importance: Floats | None = None) -> Transitions:
        """`steps` as an optimiser takes them."""
        discounts = np.where(steps.reached & (self.goal == "terminal"), 0.0, self.discount)
        states, next_states = self.inputs(steps.states), self.inputs(steps.next_states)
        return Transitions(states, next_states, steps.rewards, discounts, importance)

    def truth(
        self, rng: np.random.Generator, states: Floats, chance: float = ALWAYS, roll_outs: int = 1
    ) -> Truth:
        """A policy's values by Monte Carlo."""
        restart = self.goal == "restart"
        values = monte_carlo_values(
            rng, states, chance, self.discount, roll_outs, self.horizon, restart=restart
        )
        return Truth(states, self.inputs(states), values)
