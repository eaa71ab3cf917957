"""Nonlinear Greedy-GQ on any Gymnasium environment, by the kernels that train the arm."""

import json
import math
import warnings
from dataclasses import replace
from typing import Literal

import gymnasium as gym
import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from neuraltd.engine.exploration import schedule
from neuraltd.engine.greedy_gq import Projection, Rule, overflowed
from neuraltd.engine.tanh_network import get_weights, initial_weights
from neuraltd.library.checks import floats, number, whole
from neuraltd.library.encoding import Encoding
from neuraltd.library.gym_checks import one_of
from neuraltd.library.q_network import Player, QNetwork
from neuraltd.seeds import Purpose, Seeds

__all__ = ["QNetwork", "train_greedy_gq"]

_HISTORY = {
    "episode_return": "sum of rewards",
    "steps": "steps in the episode",
    "exploration": "ε, softmax's temperature or the noise's standard deviation",
}


def train_greedy_gq(
    env: gym.Env,
    *,
    episodes: int = 500,
    hidden: int = 20,
    discount: float = 0.99,
    alpha: ArrayLike = (1e-4, 1e-4),
    beta: ArrayLike = (0.1, 1e-4),
    projection: Projection = "unit",
    cross_block: bool = False,
    exploration: Literal["epsilon_greedy", "greedy", "softmax", "gaussian"] = "epsilon_greedy",
    final_exploration: float = 0.01,
    search_iterations: int = 10,
    init_scale: float = 0.5,
    centre: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    max_steps: int = 10_000,
    seed: int = 0,
    progress: bool = True,
) -> xr.Dataset:
    """Learn Q by Lee & Anderson's Algorithm 1. The step sizes default to theirs for the arm.

    Args:
        env: has Box observations, and Discrete or bounded Box actions.
        episodes, hidden, discount: how many episodes, how many hidden units, and γ.
        alpha, beta: (hidden layer, output layer), or one number for both. `beta=0` is TD.
        projection, cross_block: the span of each φᵀg ("unit", "layer" or "global"), and whether h
            keeps the Hessian's hidden-output block. "global" with it is Maei et al.'s form.
        exploration: "softmax" is for Discrete actions, and "gaussian" for Box actions.
        final_exploration: ε, the temperature or the noise falls from 1 toward this.
        search_iterations: of the scaled conjugate gradient, for Box actions.
        init_scale: the initial weights are uniform on ±init_scale.
        centre, radius: the network sees (observation − centre) / radius. By default each bounded
            component is mapped onto [−1, 1], and the others are left as they are.
        max_steps: truncates an episode that `env` has not ended by then.
        seed: of the weights, the exploration and the environment's first reset.
        progress: show a progress bar.

    Returns:
        `episode_return`, `steps` and `exploration` by `episode`, `diverged`, and the final network,
        which `QNetwork.from_run` rebuilds. A run that diverges warns, and is NaN from there on.
    """
    encoding = Encoding.of(env, centre, radius)
    noisy = "gaussian" if encoding.choices is None else "softmax"
    one_of("exploration", exploration, ("epsilon_greedy", "greedy", noisy))
    one_of("projection", projection, ("unit", "layer", "global"))
    (alpha_v, alpha_w), (beta_v, beta_w) = _step_sizes("alpha", alpha), _step_sizes("beta", beta)
    rule = Rule(alpha_v, alpha_w, beta_v, beta_w, projection, bool(cross_block))
    final = number("final_exploration", final_exploration, 0, 1)
    levels = schedule(whole("episodes", episodes), final, exploration)
    discount, max_steps = number("discount", discount, 0, 1), whole("max_steps", max_steps)
    hidden, scale = whole("hidden", hidden, 1, 10_000), number("init_scale", init_scale, 0)
    iterations = whole("search_iterations", search_iterations, 0, 1e6)
    seeds = Seeds(whole("seed", seed, 0), range(1))

    inputs = encoding.shift.size + encoding.action_inputs
    weights = initial_weights(seeds.rng(0, Purpose.WEIGHTS), inputs, hidden, scale)
    network = QNetwork(weights, encoding, hidden, search_iterations=iterations)
    player = Player(network, rule, lanes=1, noisy=exploration == noisy)
    rng = seeds.rng(0, Purpose.EXPLORATION)
    returns, steps = np.full((2, len(levels)), np.nan)
    with tqdm(levels, "Greedy-GQ", unit="episode", disable=not progress) as bar:
        for episode, level in enumerate(bar):
            observation, _ = env.reset(seed=None if episode else seeds.base)
            played = player.episode(env, observation, max_steps, (rng, level, discount))
            rewards = [transition.reward for transition in played]
            if not math.isfinite(player.agent.delta[0]):
                break
            returns[episode], steps[episode] = sum(rewards), len(rewards)
            bar.set_postfix_str(f"return {returns[episode]:.4g}", refresh=False)

    weights = get_weights(player.agent, 0)
    if diverged := bool(overflowed(player.agent)[0]):
        weights[:] = np.nan
        warnings.warn("Greedy-GQ diverged; try a smaller alpha or beta", RuntimeWarning, 2)
    data = replace(network, weights=weights).to_dataset()
    data.coords["episode"] = "episode", np.arange(1, len(levels) + 1), {"long_name": "episode"}
    for (name, text), values in zip(_HISTORY.items(), (returns, steps, levels), strict=True):
        data[name] = "episode", values, {"long_name": text}
    data["diverged"] = (), diverged, {"long_name": "the weights overflowed"}
    task = {"discount": discount, "init_scale": scale, "max_steps": max_steps, "seed": seeds.base}
    return data.assign_attrs(settings=json.dumps(vars(rule) | task | {"exploration": exploration}))


def _step_sizes(name: str, value: ArrayLike) -> list[float]:
    sizes = floats(name, value)
    if sizes.shape not in ((), (2,)) or (sizes < 0).any():
        raise ValueError(f"{name} must be one step size or two, none negative, not {value!r}")
    return np.broadcast_to(sizes, 2).tolist()
