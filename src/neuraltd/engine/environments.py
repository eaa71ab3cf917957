"""Compile an environment of `neuraltd.core.environments`, for other kernels or for arrays."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuraltd import plugins
from neuraltd.core.environments import Environment
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import compile_core, kernel
from neuraltd.engine.passes import is_users
from neuraltd.errors import UserError

Steps = tuple[Floats, Floats, Bools]
"""Next states, rewards, and whether each episode has terminated."""


def parameters(environment: Environment, **given: float) -> tuple[float, ...]:
    """The environment's parameters in order, with defaults for those that are not given."""
    defaults = plugins.parameters(environment)
    for name, value in (values := defaults | given).items():
        if name not in defaults:
            raise UserError(f"{environment.__name__} has no parameter {name!r}: {list(defaults)}.")
        if value is None:
            raise UserError(f"{environment.__name__} needs a value for its parameter {name!r}.")
    return tuple(map(float, values.values()))


def stepper(environment: Environment) -> Callable[..., Any]:
    """The kernel `step(state, action, draw, parameters) -> (reward, terminated)`.

    It advances `state` in place, which is a field of a block or an array of floats.
    """
    if not hasattr(environment, "starts"):
        raise UserError(f"{environment.__name__} must be declared with @environment(...).")
    function: Any = compile_core(environment)
    if is_users(environment):
        _check_result(environment)
    return _stepper(function, environment.random, environment.size)


def _check_result(environment: Environment) -> None:
    """Take one plain step, since the compiled loop trusts the form of what it returns."""
    state = environment.starts(np.random.default_rng(0), 1)[0]
    action = environment.bounds[0] if environment.bounds else environment.actions[0]
    unset = {name: 1.0 for name, value in plugins.parameters(environment).items() if value is None}
    result = environment(state, action, *[0.5] * environment.random, **unset)
    if not isinstance(result, tuple) or list(map(np.shape, result)) != [state.shape, (), ()]:
        raise UserError(
            f"{environment.__name__} must return the next state, as a tuple of {state.size} numbers"
            " like that of `starts`, then the reward, and whether the episode has terminated."
        )


@cache
def _stepper(function: Any, random: bool, size: int) -> Callable[..., Any]:
    def with_draw(state: Any, action: Any, draw: Any, parameters: Any) -> Any:
        return function(state, action, draw, *parameters)

    def without_draw(state: Any, action: Any, draw: Any, parameters: Any) -> Any:
        return function(state, action, *parameters)

    call = with_draw if random else without_draw

    @kernel(inline=True)
    def step(state: Any, action: Any, draw: Any, parameters: Any) -> Any:
        next_state, reward, terminated = call(state, action, draw, parameters)
        for i in range(size):
            state[i] = next_state[i]
        return 1.0 * reward, terminated

    return step


@cache
def _for_rows(step: Any) -> Callable[..., None]:
    @kernel(allocates=False)
    def for_rows(block: Block, given: Any, parameters: Any, rewards: Floats, ended: Bools) -> None:
        states, actions, draws = given
        for first in range(0, len(states), LANES):
            count = min(LANES, len(states) - first)
            for lane in range(count):
                block.draw[lane] = draws[first + lane]
                for i in range(len(block.state)):
                    block.state[i, lane] = states[first + lane, i]
                for j in range(len(block.action)):
                    block.action[j, lane] = actions[first + lane, j]
            reward, terminated = step(block.state, block.action, block.draw[:], parameters)
            block.reward[:], block.ended[:] = reward, 1.0 * terminated
            for lane in range(count):
                rewards[first + lane], ended[first + lane] = block.reward[lane], block.ended[lane]
                for i in range(len(block.state)):
                    states[first + lane, i] = block.state[i, lane]

    return for_rows


class Simulator:
    """An environment that is ready to take many steps from Python. Each thread needs its own."""

    def __init__(self, environment: Environment) -> None:
        self._environment, self._kernel = environment, _for_rows(stepper(environment))
        self._sizes = environment.size, environment.actions.shape[1]
        shapes = {"state": self._sizes[:1], "action": self._sizes[1:]}
        self._block = Block(LANES, draw=(), reward=(), ended=(), **shapes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulator, (self._environment,)

    def __call__(
        self, states: ArrayLike, actions: ArrayLike, draws: ArrayLike | None, values: tuple
    ) -> Steps:
        """One step from each row of `states`. `values` comes from `parameters`."""
        states = np.array(states, np.float64, order="C").reshape(-1, self._sizes[0])
        count = len(states)
        actions = np.array(actions, np.float64, order="C").reshape(count, self._sizes[1])
        if draws is None and self._environment.random:
            raise UserError(f"{self._environment.__name__} needs a draw for each step.")
        draws = np.zeros(count) if draws is None else np.array(draws, np.float64).reshape(count)
        rewards, terminated = np.empty(count), np.empty(count, np.bool_)
        self._kernel(self._block, (states, actions, draws), values, rewards, terminated)
        return states, rewards, terminated


def step_all(
    environment: Environment,
    states: ArrayLike,
    actions: ArrayLike,
    draws: ArrayLike | None = None,
    **given: float,
) -> Steps:
    """One step from each row of `states` by that row of `actions`, compiled."""
    return Simulator(environment)(states, actions, draws, parameters(environment, **given))
