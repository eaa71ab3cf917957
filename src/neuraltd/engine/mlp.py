"""Gottwald et al.'s value network F(K, n_1, ..., 1): any depth, with a linear output."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from neuraltd import plugins
from neuraltd.core.types import Floats, Ints
from neuraltd.engine.allocation import padded_zeros
from neuraltd.engine.arrays import store
from neuraltd.engine.compiled import compile_core, kernel
from neuraltd.engine.lanes import filled
from neuraltd.engine.linking import address
from neuraltd.engine.mlp_passes import (
    FORWARD,
    STRIP,
    WIDTH,
    Passes,
    add_jacobian,
    backward,
    forward,
    forward_pass,
    place,
)
from neuraltd.errors import UserError

Activation = str | Callable[..., Any]
"""A plug-in, or its name. It maps z to σ(z) and σ′(z)."""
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
        if None in plugins.parameters(self._activation).values():
            raise UserError(f"Give every parameter of {self._activation.__name__} a default.")
        if np.shape(self._activation(np.float64(0.5))) != (2,):
            raise UserError(f"{self._activation.__name__} must return its value and its slope.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out what is cached, since compiled code belongs to one process."""
        return Network, (self.sizes, self.activation)

    @cached_property
    def _activation(self) -> Callable[..., Any]:
        return plugins.find("activations", self.activation)

    @cached_property
    def _compiled(self) -> tuple[Callable[..., Any], tuple]:
        return compile_core(self._activation), tuple(plugins.parameters(self._activation).values())

    @cached_property
    def n_weights(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    @property
    def output_layer(self) -> slice:
        """Where the last layer's weights and bias are. The values are linear in them."""
        return slice(int(self.layers[-1, 0]), None)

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

    def passes(self, columns: int, lanes: int = WIDTH) -> Passes:
        """Room for this many states, a multiple of STRIP, of which `lanes` go forward at once."""
        units = sum(self.sizes) + len(self.sizes) - 1
        both = padded_zeros(2 * units, columns)
        both[self.layers[:, 2] - 1] = 1.0
        return Passes(self.layers, _forward(*self._compiled, lanes), both[:units], both[units:])

    def values(self, weights: Floats, states: Floats) -> Floats:
        """f(W, s) of Eq. 4, (N,), for states (N, K)."""
        return values(self.passes(STRIP), *self._checked(weights, states))

    def jacobian(self, weights: Floats, states: Floats) -> Floats:
        """∂f(W, s)/∂W, (N, n_weights), for states (N, K)."""
        return jacobian(self.passes(STRIP), *self._checked(weights, states))

    def _checked(self, weights: Floats, states: Floats) -> tuple[Floats, Floats]:
        weights = dense("weights", weights, (self.n_weights,))
        return weights, dense("states", states, (len(states), self.sizes[0]))


@cache
def _forward(activation: Callable[..., Any], parameters: tuple, lanes: int) -> Any:
    return address(forward_pass(activation, parameters, lanes), FORWARD)


def values(passes: Passes, weights: Floats, states: Floats) -> Floats:
    """`Network.values`, for arrays that are known to fit."""
    out = np.empty(len(states))
    _values(passes, weights, states, out)
    return out


def jacobian(passes: Passes, weights: Floats, states: Floats) -> Floats:
    """`Network.jacobian`, for arrays that are known to fit."""
    out = np.empty((len(weights), len(states) + STRIP))
    _jacobian(passes, weights, states, np.arange(len(weights)), out)
    return out[:, : len(states)].T


@kernel(allocates=False)
def _values(passes: Passes, weights: Floats, states: Floats, out: Floats) -> None:
    for first in range(0, len(states), STRIP):
        count = min(STRIP, len(states) - first)
        place(passes.phi, states, first, 1, count, 0)
        forward(passes, weights, count)
        for n in range(count):
            out[first + n] = passes.phi[len(passes.phi) - 1, n]


@kernel(allocates=False)
def _jacobian(passes: Passes, weights: Floats, states: Floats, rows: Ints, out: Floats) -> None:
    for first in range(0, len(states), STRIP):
        count = min(STRIP, len(states) - first)
        place(passes.phi, states, first, 1, count, 0)
        forward(passes, weights, count)
        store(passes.psi, (len(passes.psi) - 1, 0), filled(1.0, STRIP))
        backward(passes, weights, count)
        add_jacobian(passes, 0, filled(1.0, STRIP), out, rows, first, True)
