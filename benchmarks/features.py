"""Time the Python API on shapes that the kernels were not tuned for.

Each case runs in a new process with an empty compile cache, so that the first call includes
imports and compilation. Run: envs/run python -m benchmarks.features
"""

import os
import subprocess
import sys
import tempfile

PROGRAM = """
import time
start = time.perf_counter()
import gymnasium, numpy as np, neuraltd
def arm(rule="greedy_gq", **options):
    env = gymnasium.make("neuraltd/OctopusArm-v0", goal=(50, 50))
    options |= dict(rule=rule, episodes=10, final_exploration=1e-9, progress=False)
    neuraltd.train_greedy_gq(env, **options)
def cartpole():
    neuraltd.train_greedy_gq("CartPole-v1", episodes=10, progress=False)
def arms(count):
    envs = gymnasium.make_vec("neuraltd/OctopusArm-v0", count)
    envs.reset()
    for _ in range(100):
        envs.step(np.zeros((count, 32)))
def fit(samples, hidden, iterations, **options):
    s = np.random.default_rng(0).uniform(-1, 1, (samples, 2))
    options |= dict(hidden=hidden, iterations=iterations, step=1e-6, init_scale=0.1)
    options.setdefault("newton", True)
    return neuraltd.fit_value_function(s, 0.9 * s, s[:, 0], **options)[0]
for _ in range(2):
    {call}
    print(time.perf_counter() - start)
    start = time.perf_counter()
"""
CASES = {
    "`import neuraltd`": "pass",
    "Greedy-GQ on the arm, 10,000 steps, 7 units": "arm(hidden=7)",
    "The same, 200 units": "arm(hidden=200)",
    "The same, 20 units, 2 search iterations": "arm(search_iterations=2)",
    "The same, 50 search iterations": "arm(search_iterations=50)",
    "The same, the default rule and search": "arm(None)",
    "The same, 8 seeds at once": "arm(None, seed=range(8))",
    "The default rule on CartPole, 10 episodes": "cartpole()",
    "1,000 arms, 100 steps": "arms(1000)",
    "Newton, 100 iterations, 7 units, 100 samples": "fit(100, (7,), 100)",
    "Newton, 100 iterations, 10 × 10, 20,000 samples": "fit(20_000, (10, 10), 100)",
    "Newton, 10 iterations, 4 layers of 50, 1,000 samples": "fit(1000, (50,) * 4, 10)",
    "Gradient, 100 iterations, 4 layers of 50, 20,000 samples": (
        "fit(20_000, (50,) * 4, 100, newton=False)"
    ),
}


def main() -> None:
    print("| Call | First, cold | Again |\n|---|---|---|")
    for name, call in CASES.items():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", PROGRAM.format(call=call)]
            output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        first, again = map(float, output.split())
        print(f"| {name} | {first:.1f} s | {again:.3f} s |", flush=True)


if __name__ == "__main__":
    main()
