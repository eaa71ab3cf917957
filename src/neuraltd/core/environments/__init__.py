"""Environments, each a function `(state, action) -> (next_state, reward, terminated)`.

`state[i]` and `action[j]` are numbers, or arrays that hold one number for each of several runs.
The next state is a tuple, or `state` itself after a change in place. A random environment takes a
third argument, a draw from U[0, 1). Keyword-only arguments are the environment's parameters.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from neuraltd.core.types import Floats
from neuraltd.errors import UserError

Starts = Callable[[np.random.Generator, int], Floats]


class Environment(Protocol):
    """A step function, with what else it takes to play episodes."""

    __name__: str
    starts: Starts  # the first states of some episodes, (count, size)
    size: int  # the numbers in a state
    actions: Floats  # one row for each discrete action
    bounds: tuple[Floats, Floats] | None  # the least and greatest continuous action
    step_limit: int
    random: bool  # whether it takes a draw

    def __call__(self, *arguments: Any, **parameters: Any) -> tuple[Any, Any, Any]:
        """The next state, the reward, and whether the episode has terminated."""


def environment(
    *,
    starts: Callable[[np.random.Generator, int], ArrayLike],
    step_limit: int,
    actions: ArrayLike = (),
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
) -> Callable[[Callable[..., Any]], Environment]:
    """Declare an environment with discrete `actions`, continuous ones within `bounds`, or both.

    `starts(rng, count)` draws first states. Where a state or an action is one number, a flat list
    of them will do.
    """

    def first_states(rng: np.random.Generator, count: int) -> Floats:
        states = np.array(starts(rng, count), dtype=np.float64)
        if states.shape[:1] != (count,) or states.ndim > 2:
            raise UserError(f"starts must give {count} states, one in each row, not {states.shape}")
        return states.reshape(count, *states.shape[1:] or (1,))

    def declare(step: Callable[..., Any]) -> Environment:
        arguments = cast(FunctionType, step).__code__.co_argcount
        if arguments not in (2, 3):
            raise UserError(f"{step.__name__} must take (state, action) or (state, action, draw)")
        if not np.size(actions) and bounds is None:
            raise UserError(
                f"{step.__name__} needs discrete actions, or bounds for continuous ones"
            )
        result, table = cast(Environment, step), np.array(actions, dtype=np.float64)
        result.actions, result.bounds = table if table.ndim > 1 else table[:, None], None
        if bounds is not None:
            low, high = np.array(np.broadcast_arrays(*map(np.atleast_1d, bounds)), dtype=np.float64)
            result.actions, result.bounds = table.reshape(-1, len(low)), (low, high)
        result.starts, result.size = (
            first_states,
            first_states(np.random.default_rng(0), 3).shape[1],
        )
        result.step_limit, result.random = step_limit, arguments == 3
        return result

    return declare
