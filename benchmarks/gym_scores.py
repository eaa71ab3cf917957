"""What `train_greedy_gq` scores on two standard tasks: python -m benchmarks.gym_scores"""

import gymnasium
import numpy as np

from neuraltd import train_greedy_gq

SEEDS, LATE = range(1, 6), 30
TASKS = {
    "CartPole-v1": (300, {"alpha": 0.01}),
    "Pendulum-v1": (500, {"alpha": 0.003, "discount": 0.95, "hidden": 50, "init_scale": 1}),
}
"""Episodes, and the settings with which TD did best in a few pilot runs with seed 1000."""


def main() -> None:
    print(f"| Task | Agent | Mean return, last {LATE} episodes | Range over seeds | Diverged |")
    print("|---|---|---|---|---|")
    for task, (episodes, tuned) in TASKS.items():
        agents = {
            "Random actions": {"episodes": LATE, "alpha": 0, "beta": 0, "final_exploration": 1},
            "Greedy-GQ, the defaults": {},
            "Greedy-GQ, tuned, β = 0.0001": tuned | {"beta": 1e-4},
            "TD, tuned": tuned | {"beta": 0},
        }
        for name, options in agents.items():
            given = {"episodes": episodes, "progress": False} | options
            runs = [train_greedy_gq(gymnasium.make(task), seed=seed, **given) for seed in SEEDS]
            late = np.array([run.episode_return.values[-LATE:].mean() for run in runs])
            lost = sum(bool(run.diverged) for run in runs)  # any of these makes the mean NaN
            spread = f"{late.min():.0f} to {late.max():.0f}"
            print(f"| {task} | {name} | {late.mean():.0f} | {spread} | {lost} of {len(runs)} |")


if __name__ == "__main__":
    main()
