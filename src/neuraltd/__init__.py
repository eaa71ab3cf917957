"""Greedy-GQ and approximate Newton TD learning, over the kernels that the replication uses.

Importing the package registers its Gymnasium environments. All else loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import neuraltd.library.registration  # noqa: F401

if TYPE_CHECKING:
    from neuraltd.analysis.draw import draw_figure
    from neuraltd.core.environments import environment
    from neuraltd.core.rules import Transition
    from neuraltd.library.agent import compare, train_greedy_gq
    from neuraltd.library.fit import ValueFunction, fit_value_function
    from neuraltd.library.q_network import QNetwork
    from neuraltd.sources import SNAKEFILE
    from neuraltd.storage import load_runs, table

__all__ = [
    "SNAKEFILE",
    "QNetwork",
    "Transition",
    "ValueFunction",
    "compare",
    "draw_figure",
    "environment",
    "fit_value_function",
    "load_runs",
    "table",
    "train_greedy_gq",
]

_HOMES = {
    "SNAKEFILE": "sources",
    "QNetwork": "library.q_network",
    "Transition": "core.rules",
    "ValueFunction": "library.fit",
    "compare": "library.agent",
    "draw_figure": "analysis.draw",
    "environment": "core.environments",
    "fit_value_function": "library.fit",
    "load_runs": "storage",
    "table": "storage",
    "train_greedy_gq": "library.agent",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuraltd' has no attribute {name!r}")
    return getattr(import_module(f"neuraltd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
