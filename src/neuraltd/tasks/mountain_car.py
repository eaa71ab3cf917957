"""Policy evaluation on mountain car: the settings, data and scores that its experiments share."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from neuraltd.core.environments import mountain_car
from neuraltd.core.environments.mountain_car import HIGH, LOW, Steps
from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser, Transitions
from neuraltd.settings import Count, Discount, Rate, Section, Units, ours, paper
from neuraltd.tasks.evaluation import Method, NetworkSettings, optimiser_for
from neuraltd.tasks.tables import Labelled, labelled

Source = Literal["roll_outs", "uniform"]
Hidden = Annotated[list[Units], Field(min_length=1, max_length=10)]
ALWAYS = 1.0
"""The obedience of the policy that always pushes along the velocity."""


def collect(source: Source, rng: np.random.Generator, n: int, obedience: float) -> Steps:
    """`n` steps of a policy, along its own roll-outs or from uniformly drawn states."""
    draw = mountain_car.roll_out if source == "roll_outs" else mountain_car.uniform_steps
    return draw(rng, n, obedience)


def cell_centres(cells: int) -> Floats:
    """The positions and the velocities, (2, cells), of an even grid over the states."""
    return LOW[:, None] + (HIGH - LOW)[:, None] * (np.arange(cells) + 0.5) / cells


class Truth(NamedTuple):
    """Some states (N, 2), the network's inputs for them, and their true values (N,)."""

    states: Floats
    inputs: Floats
    values: Floats

    def error_of(self, estimates: Floats) -> float:
        """The root mean square error of one estimate for each state."""
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.sqrt(np.mean((estimates - self.values) ** 2)))

    def error(self, network: Network, weights: Floats) -> float:
        """The root mean square error of a network."""
        return self.error_of(network.values(weights, self.inputs))


class CarSettings(Section):
    """The task, the network's form and Newton's system."""

    network: NetworkSettings
    discount: Discount = ours("the discount γ")
    scale_inputs: bool = ours("map position and velocity onto [-1, 1]")
    regulariser: Rate = paper("c of Eq. 8")
    block_diagonal: bool = ours("drop the Hessian's terms between layers, as 'diag' would imply")
    horizon: Count = ours("steps after which a roll-out for the true value is cut")

    def optimiser(self, method: Method, step: float) -> Optimiser:
        """One of the paper's four methods."""
        return optimiser_for(method, step, self.regulariser, self.block_diagonal)

    def _scaling(self) -> tuple[Floats, Floats]:
        if self.scale_inputs:
            return (HIGH + LOW) / 2, (HIGH - LOW) / 2
        return np.zeros(2), np.ones(2)

    def inputs(self, states: Floats) -> Floats:
        """What the network is given for `states`."""
        centre, radius = self._scaling()
        return (states - centre) / radius

    def scaling_coordinates(self) -> dict[str, Labelled]:
        """`inputs`, recorded in a dataset."""
        centre, radius = self._scaling()
        formula = "input = (state − input_centre) / input_radius"
        return {
            "input": labelled("input", ["position", "velocity"], "the network's input"),
            "input_centre": labelled("input", centre, f"centre, in {formula}"),
            "input_radius": labelled("input", radius, f"radius, in {formula}"),
        }

    def batch_of(self, steps: Steps, importance: Floats | None = None) -> Transitions:
        """`steps` as the optimiser takes them: nothing follows the goal."""
        discounts = np.where(steps.terminal, 0.0, self.discount)
        states, next_states = self.inputs(steps.states), self.inputs(steps.next_states)
        return Transitions(states, next_states, steps.rewards, discounts, importance)

    def truth(
        self,
        rng: np.random.Generator,
        states: Floats,
        obedience: float = ALWAYS,
        roll_outs: int = 1,
    ) -> Truth:
        """A policy's values by Monte Carlo; exact, up to the horizon, for the default policy."""
        values = mountain_car.monte_carlo_values(
            rng, states, obedience, self.discount, roll_outs, self.horizon
        )
        return Truth(states, self.inputs(states), values)


def fit_megabytes(network: Network, samples: int, iterations: int) -> float:
    """At most: the whole Jacobian, the Hessian, the batch, the loss curve and some snapshots."""
    weights = network.n_weights
    return 8e-6 * (samples * (weights + 30) + weights * (2 * weights + 400) + iterations)
