"""Greedy-GQ and approximate Newton TD learning, over the kernels that the replication uses.

Importing the package registers its Gymnasium environments. All else loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from neuraltd.library.agent import QNetwork, train_greedy_gq
    from neuraltd.library.fit import ValueFunction, fit_value_function
    from neuraltd.storage import load_runs

__all__ = ["QNetwork", "ValueFunction", "fit_value_function", "load_runs", "train_greedy_gq"]

_ENVIRONMENTS = "neuraltd.library.gym_envs"
gymnasium.register(
    "neuraltd/OctopusArm-v0",
    entry_point=f"{_ENVIRONMENTS}:OctopusArmEnv",
    vector_entry_point=f"{_ENVIRONMENTS}:OctopusArmVectorEnv",
)
gymnasium.register("neuraltd/TwoState-v0", entry_point=f"{_ENVIRONMENTS}:TwoStateEnv")
gymnasium.register("neuraltd/BairdStar-v0", entry_point=f"{_ENVIRONMENTS}:BairdStarEnv")

_HOMES = {
    "QNetwork": "neuraltd.library.agent",
    "train_greedy_gq": "neuraltd.library.agent",
    "ValueFunction": "neuraltd.library.fit",
    "fit_value_function": "neuraltd.library.fit",
    "load_runs": "neuraltd.storage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuraltd' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
