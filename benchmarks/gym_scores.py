"""What `train_greedy_gq` scores with its defaults: python -m benchmarks.gym_scores

Fails if a median misses its goal. The defaults were chosen on seeds from 1000 up.
"""

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

from neuraltd import train_greedy_gq

SEEDS, LATE = range(1, 6), 30
GOALS = {
    "CartPole-v1": 300,
    "Acrobot-v1": -150,
    "Pendulum-v1": -400,
    "neuraltd/TwoState-v0": 190,
    "neuraltd/OctopusArm-v0": 5,
}
RANDOM = {"episodes": LATE, "final_exploration": 1}


def in_other_units(task: str, reward_gain: float) -> gymnasium.Env:
    """The task with its observations shifted and spread over six powers of ten."""
    env = gymnasium.make(task)
    shape = env.observation_space.sample().shape
    gain = np.geomspace(1e3, 1e-3, *shape)
    space = gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)
    moved = TransformObservation(env, lambda observation: gain * (observation + 10.0), space)
    return TransformReward(moved, lambda reward: reward_gain * float(reward))


def late_returns(env: gymnasium.Env, **options: Any) -> np.ndarray:
    """Each seed's mean over its last episodes. A run that diverged scores −∞."""
    runs = [train_greedy_gq(env, seed=seed, progress=False, **options) for seed in SEEDS]
    return np.array([-np.inf if r.diverged else r.episode_return[-LATE:].mean() for r in runs])


def described(scores: np.ndarray) -> str:
    """The median and the range."""
    low, middle, high = (
        f"{x:.{int(abs(x) < 20)}f}" for x in np.sort(scores)[[0, len(scores) // 2, -1]]
    )
    return f"{middle} ({low} to {high})".replace("-", "−")


def main() -> None:
    print("| Task | Goal | Random actions | The defaults | The defaults, in other units |")
    print("|---|---|---|---|---|")
    missed = []
    for task, goal in GOALS.items():
        if sys.argv[1:] and task not in sys.argv[1:]:
            continue
        random = late_returns(gymnasium.make(task), **RANDOM)
        learned = late_returns(gymnasium.make(task)), late_returns(in_other_units(task, 1e3)) / 1e3
        cells = task, str(goal).replace("-", "−"), *map(described, (random, *learned))
        print(f"| {' | '.join(cells)} |", flush=True)
        if min(map(np.median, learned)) <= goal:
            missed.append(task)
    if missed:
        sys.exit(f"The defaults miss their goal on {', '.join(missed)}.")


if __name__ == "__main__":
    main()
