"""Train the paper's rules and later ones on the two-state model."""

import xarray as xr

from neuraltd.seeds import Seeds
from neuraltd.settings import ComparesRules, Count, Parameter, ours, tuned
from neuraltd.tasks.two_state import PaperMethods


class Settings(PaperMethods, ComparesRules):
    """The two-state model as in the paper, and the rules to compare on it."""

    episodes: Count = ours("episodes in a run: as many as the paper gives the arm")
    parameters: dict[str, dict[str, Parameter]] = tuned("each rule's step sizes, by its name")


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Train every rule. A step size that `parameters` leaves out is the paper's."""
    agents = [
        settings.agent(method, settings.parameters_of(method, **settings.step_sizes()))
        for method in settings.methods
    ]
    return settings.trained(agents, seeds, {"algorithm": (settings.methods, "learning rule")})
