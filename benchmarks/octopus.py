"""The octopus arm's physics, as the pipeline steps it and through Gymnasium."""

from collections.abc import Callable, Iterator
from functools import partial, reduce

import gymnasium
import jax.numpy as jnp
import numpy as np

from benchmarks.harness import Comparison
from benchmarks.peers import octopus_jax as peer
from neuraltd.core import arm
from neuraltd.core.environments.octopus import octopus
from neuraltd.engine.block import LANES, Block
from neuraltd.engine.compiled import kernel

ARM_STEPS = 2048  # in one timed call, unless that would make fewer than four steps
PEER_BATCHES = (8, 32, 64, 256)
FAR = (50.0, 50.0)  # a goal out of reach, so that no episode ends
Program = Callable[[np.ndarray], np.ndarray]  # from (step, arm, 32) actions to the last states


def _actions(arms: int) -> np.ndarray:
    steps = min(max(ARM_STEPS // arms, 4), 512)
    return np.random.default_rng(0).random((steps, arms, arm.ACTION_SIZE))


def _timed_peer(arms: int) -> tuple[Callable[[], object], float]:
    start = jnp.asarray(np.tile(arm.initial_state(), (arms, 1)))
    actions = [jnp.asarray(action) for action in _actions(arms)]
    return lambda: reduce(peer.step, actions, start).block_until_ready(), arms * len(actions)


@kernel(allocates=False)
def _step(arms: Block) -> None:
    _, arms.reward[:], _ = octopus(arms.state, arms.action)


def _kernels(actions: np.ndarray) -> np.ndarray:
    arms = Block(LANES, state=(arm.STATE_SIZE,), action=(arm.ACTION_SIZE,), reward=())
    arms.state[:] = arm.initial_state()[:, None]
    for action in actions:
        arms.action[:] = action.T
        _step(arms)
    return arms.state.T


def _environment(arms: int) -> Program:
    name = "neuraltd/OctopusArm-v0"
    env = gymnasium.make_vec(name, arms, goal=FAR) if arms > 1 else gymnasium.make(name, goal=FAR)

    def play(actions: np.ndarray) -> np.ndarray:
        env.reset()
        for action in actions if arms > 1 else actions[:, 0]:
            states, *_ = env.step(action)
        return states

    return play


def _comparison(work: str, ours: Program, arms: int, batches: tuple[int, ...]) -> Comparison:
    actions = _actions(arms)

    def difference() -> float:
        """Over the second step, from our state after the first: the motion is chaotic."""
        before = ours(actions[:1]).reshape(arms, -1)
        return float(np.abs(ours(actions[:2]) - peer.step(before, actions[1])).max())

    return Comparison(
        work=work,
        unit="step",
        ours=(partial(ours, actions), arms * len(actions)),
        peers=[_timed_peer(batch) for batch in batches],
        difference=difference,
        tolerance=1e-6,
    )


def comparisons() -> Iterator[Comparison]:
    """Ours also tests the goal at every step, which the peer does not."""
    yield _comparison("Arm physics, against JAX's best batch size", _kernels, LANES, PEER_BATCHES)
    for arms in (64, 1, 1000):
        work = f"Arm through Gymnasium, {arms} {'arm' if arms == 1 else 'arms'}"
        yield _comparison(work, _environment(arms), arms, (arms,))
