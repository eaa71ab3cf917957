"""What the experiments of Gottwald et al. share: the four methods and the network's settings."""

from collections.abc import Sequence
from typing import Literal

from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Optimiser
from neuraltd.seeds import Purpose, Seeds
from neuraltd.settings import Group, Positive, ours

Method = Literal["gradient_full", "gradient_semi", "newton_full", "newton_semi"]
"""Gradient descent or approximate Newton; `full` keeps the target's gradient, `semi` drops it."""


def is_newton(method: Method) -> bool:
    """Whether `method` solves Eq. 8 for its direction."""
    return method.startswith("newton")


def optimiser_for(
    method: Method, step: float, regulariser: float, block_diagonal: bool = False
) -> Optimiser:
    """The two switches that `method` names. Only Newton uses the last two arguments."""
    return Optimiser(
        newton=is_newton(method),
        target_gradient=method.endswith("full"),
        step=step,
        regulariser=regulariser,
        block_diagonal=block_diagonal,
    )


class NetworkSettings(Group):
    """What the paper leaves open about a network of given layer sizes."""

    activation: Literal["bent_identity", "softplus"] = ours(
        "the hidden units' activation; the paper names both"
    )
    init_scale: Positive = ours("the initial weights' bound if uniform, or deviation if normal")
    init_distribution: Literal["uniform", "normal"] = ours("the initial weights' distribution")

    def build(self, inputs: int, hidden: Sequence[int]) -> Network:
        """F(inputs, *hidden, 1)."""
        return Network((inputs, *hidden, 1), self.activation)

    def initial_weights(self, network: Network, seeds: Seeds, index: int) -> Floats:
        """The weights from which every condition of one seed starts."""
        rng = seeds.rng(index, Purpose.WEIGHTS)
        return network.initial_weights(rng, self.init_scale, self.init_distribution)
