"""Policy iteration on cartpole: the settings and the scores of Gottwald et al.'s Fig. 4."""

from typing import Literal

import numpy as np

from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Count, Probability, Rate, Section, paper, script
from neuraltd.tasks.evaluation import Hidden, NetworkSettings
from neuraltd.tasks.policy_iteration import Schedule, Streams, iterate_policy
from neuraltd.tasks.tables import Run

INPUTS = 5  # the state's four numbers, then the action
QUICKEST_FALL = 8  # steps; no policy topples the pole sooner from any start


class CartpoleSettings(Section):
    """The network, and how each sweep collects its data and is scored."""

    hidden: Hidden = paper("units in each hidden layer")
    network: NetworkSettings
    epsilon: Probability = paper("the probability of a random action")
    regulariser: Rate = paper("c of Eq. 8; 0 takes the pseudo-inverse")
    block_diagonal: bool = script("drop the Hessian's terms between layers, as J = diag implies")
    fall: Literal["restart", "terminal"] = script(
        "what follows a fall: a new start whose value counts (`restart`), or nothing (`terminal`)"
    )
    next_action: Literal["behaviour", "greedy"] = script("the policy that chooses a′ in the target")
    random_first: bool = script("collect the first sweep's data with random actions")
    sweeps: Count = script("rounds of collecting new data and learning from it")
    horizon: Count = script("steps in a test roll-out")
    time_limit: Count | None = script("steps after which a training episode is cut, if any")
    test_episodes: Count = script("greedy roll-outs played after each sweep")

    def q_network(self) -> Network:
        """F(5, hidden..., 1)."""
        return self.network.build(INPUTS, self.hidden)

    def worst_reward(self, discount: float) -> float:
        """The discounted reward of a test roll-out in which every fall is the quickest possible."""
        weights = np.cumprod(np.r_[1.0, np.full(self.horizon - 1, discount)])
        falls = weights[QUICKEST_FALL - 1 :: QUICKEST_FALL]
        return -float(np.sum(falls if self.fall == "restart" else falls[:1]))

    def iterate(
        self, seeds: Seeds, index: int, optimiser: Optimiser, discount: float, samples: int, i: int
    ) -> Run:
        """One run. From a divergence on, it has the worst reward and episodes of length 0."""
        schedule = Schedule(
            sweeps=self.sweeps,
            samples=samples,
            iterations=i,
            discount=discount,
            epsilon=self.epsilon,
            test_episodes=self.test_episodes,
            test_steps=self.horizon,
            time_limit=self.time_limit,
            restart=self.fall == "restart",
            next_action=self.next_action,
            random_first=self.random_first,
        )
        purposes = Purpose.DATA, Purpose.EXPLORATION, Purpose.EVALUATION
        streams = Streams(*(seeds.rng(index, purpose) for purpose in purposes))
        network = self.q_network()
        weights = self.network.initial_weights(network, seeds, index)
        outcome = iterate_policy("cartpole", network, weights, optimiser, schedule, streams)
        return outcome._asdict() | {
            "reward": np.nan_to_num(outcome.discounted_reward, nan=self.worst_reward(discount)),
            "episode_length": np.nan_to_num(outcome.episode_length),
        }
