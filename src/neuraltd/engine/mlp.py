"""Gottwald et al.'s value network F(K, n_1, ..., 1): any depth, with a linear output."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import padded_zeros
from neuraltd.engine.arrays import store
from neuraltd.engine.kernels import outer
from neuraltd.engine.lanes import filled
from neuraltd.engine.mlp_passes import (
    STRIP,
    Passes,
    add_jacobian,
    backward,
    forward,
    place,
)

Activation = Literal["bent_identity", "softplus"]
Distribution = Literal["uniform", "normal"]


def dense(name: str, values: Floats, shape: tuple[int, ...]) -> Floats:
    """The one kind of array that the kernels are compiled for. They trust its shape."""
    array = np.ascontiguousarray(values, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array if array.flags.writeable else array.copy()


@dataclass(frozen=True)
class Network:
    """An architecture. Its weights are a flat array, laid out as `mlp_passes` describes."""

    sizes: tuple[int, ...]
    activation: Activation = "bent_identity"

    def __post_init__(self) -> None:
        if len(self.sizes) < 2 or min(self.sizes) < 1 or self.sizes[-1] != 1:
            raise ValueError(f"sizes must be positive and end in one output, not {self.sizes}")
        if self.activation not in get_args(Activation):
            raise ValueError(
                f"activation must be one of {get_args(Activation)}, not {self.activation!r}"
            )

    @cached_property
    def n_weights(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    @cached_property
    def layers(self) -> Ints:
        """The table `Passes.layers`."""
        table, start, row = [], 0, 0
        for inputs, outputs in pairwise(self.sizes):
            table.append((start, row, row + inputs + 1, outputs))
            start, row = start + (inputs + 1) * outputs, row + inputs + 1
        return np.array(table, dtype=np.int64)

    def initial_weights(
        self, rng: np.random.Generator, scale: float, distribution: Distribution = "uniform"
    ) -> Floats:
        """Uniform on [−scale, scale], or normal with standard deviation `scale`."""
        if distribution == "uniform":
            return rng.uniform(-scale, scale, self.n_weights)
        if distribution == "normal":
            return rng.normal(0.0, scale, self.n_weights)
        raise ValueError(
            f"distribution must be one of {get_args(Distribution)}, not {distribution!r}"
        )

    def passes(self, columns: int) -> Passes:
        """Room for the passes over this many states, a multiple of STRIP."""
        units = sum(self.sizes) + len(self.sizes) - 1
        both = padded_zeros(2 * units, columns)
        both[self.layers[:, 2] - 1] = 1.0
        return Passes(self.layers, self.activation == "softplus", both[:units], both[units:])

    def values(self, weights: Floats, states: Floats) -> Floats:
        """f(W, s) of Eq. 4, (N,), for states (N, K)."""
        return self._evaluate(weights, states, 0)[0]

    def jacobian(self, weights: Floats, states: Floats) -> Floats:
        """∂f(W, s)/∂W, (N, n_weights), for states (N, K)."""
        return self._evaluate(weights, states, self.n_weights)[1:].T

    def _evaluate(self, weights: Floats, states: Floats, derivatives: int) -> Floats:
        weights = dense("weights", weights, (self.n_weights,))
        states = dense("states", states, (len(states), self.sizes[0]))
        out = np.empty((1 + derivatives, len(states) + STRIP))
        _evaluate(self.passes(STRIP), weights, states, out[0], out[1:])
        return out[:, : len(states)]


@outer
def _evaluate(
    passes: Passes, weights: Floats, states: Floats, values: Floats, jacobian: Floats
) -> None:
    output = len(passes.phi) - 1
    for first in range(0, len(states), STRIP):
        count = min(STRIP, len(states) - first)
        place(passes.phi, states, first, 1, count, 0)
        forward(passes, weights, count)
        for n in range(count):
            values[first + n] = passes.phi[output, n]
        if len(jacobian):
            store(passes.psi, (output, 0), filled(1.0, STRIP))
            backward(passes, weights, count)
            add_jacobian(passes, 0, filled(1.0, STRIP), jacobian, first, True)
