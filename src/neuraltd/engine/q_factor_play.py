"""Roll-outs by the Q-factors of a value network, in any environment with discrete actions.

The network's input is a pair: the state, then the index of the action.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from neuraltd.core.exploration import explores, greedy
from neuraltd.core.types import Bools, Floats
from neuraltd.engine.compiled import kernel
from neuraltd.engine.mlp_passes import Passes, forward


class Player(NamedTuple):
    """A network with its weights, and what the environment's step needs."""

    passes: Passes
    columns: int  # the pairs that `passes` has room for: at least one for each action
    weights: Floats
    actions: Floats  # a row for each action
    parameters: tuple


class Draws(NamedTuple):
    """Random numbers for each step, whether or not it turns out to need them."""

    starts: Floats  # a state to start again from
    steps: Floats  # the environment's draw


@kernel(allocates=False)
def act_greedily(player: Player, pairs: Floats) -> None:
    """Set each pair's action to argmax Q(s, a); a tie goes to the first."""
    phi, actions, size = player.passes.phi, len(player.actions), pairs.shape[1] - 1
    together = player.columns // actions
    for first in range(0, len(pairs), together):
        count = min(together, len(pairs) - first)
        for n in range(count):
            for action in range(actions):
                for k in range(size):
                    phi[k, n * actions + action] = pairs[first + n, k]
                phi[size, n * actions + action] = action
        forward(player.passes, player.weights, actions * count)
        for n in range(count):
            pairs[first + n, size] = greedy(phi[len(phi) - 1, n * actions : (n + 1) * actions])[0]


@kernel(allocates=False)
def _act(player: Player, pairs: Floats, t: int, uniform: Any, epsilon: Any) -> None:
    """Set the action of pair t ε-greedily."""
    if explores(uniform, epsilon):
        actions = len(player.actions)
        pairs[t, -1] = min(int(uniform / epsilon * actions), actions - 1)
    else:
        act_greedily(player, pairs[t : t + 1])


@kernel(allocates=False, inline=True)
def _copy(source: Floats, target: Floats) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@cache
def roll_outs(step: Callable[..., Any]) -> tuple[Callable[..., None], Callable[..., Any]]:
    """The kernels `collect` and `test` for one environment's step."""

    @kernel(allocates=False)
    def advance(player: Player, pair: Floats, draw: float) -> tuple[float, bool]:
        return step(pair[:-1], player.actions[int(pair[-1])], draw, player.parameters)

    @kernel(allocates=False)
    def collect(
        player: Player,
        draws: Draws,
        uniforms: Floats,
        epsilon: float,
        restart: bool,
        time_limit: int,
        pairs: Floats,
        next_pairs: Floats,
        rewards: Floats,
        terminal: Bools,
    ) -> None:
        """Fill the last four with consecutive ε-greedy steps. The draws cover one step more."""
        age = 0
        for t in range(len(pairs)):
            if age == 0:
                _copy(draws.starts[t], pairs[t])
                _act(player, pairs, t, uniforms[t], epsilon)
            else:
                _copy(next_pairs[t - 1], pairs[t])
            _copy(pairs[t], next_pairs[t])
            rewards[t], ended = advance(player, next_pairs[t], draws.steps[t])
            if ended and restart:
                _copy(draws.starts[t + 1], next_pairs[t])
            _act(player, next_pairs, t, uniforms[t + 1], epsilon)
            terminal[t] = ended and not restart
            age = 0 if ended else (age + 1) % time_limit

    @kernel(allocates=False)
    def test(
        player: Player, draws: Draws, discount: float, restart: bool, pairs: Floats, first: Bools
    ) -> tuple[int, float]:
        """Play greedily from each of `pairs`, side by side, with an equal share of the draws.

        Returns the sum of the first episodes' lengths, and of the discounted rewards. `first` says
        which roll-outs are still in their first episode.
        """
        running, length, earned, weight = len(pairs), 0, 0.0, 1.0
        for used in range(0, len(draws.steps), len(pairs)):
            act_greedily(player, pairs[:running])
            for n in range(running - 1, -1, -1):
                reward, ended = advance(player, pairs[n], draws.steps[used + n])
                length, earned = length + first[n], earned + weight * reward
                if ended and restart:
                    first[n] = False
                    _copy(draws.starts[used + n], pairs[n])
                elif ended:
                    running -= 1
                    _copy(pairs[running], pairs[n])
            weight *= discount
        return length, earned

    return collect, test
