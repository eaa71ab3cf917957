"""Nonlinear Greedy-GQ under every pair of β_v and β_w."""

import xarray as xr

from neuraltd.seeds import Seeds
from neuraltd.settings import Rate, SeedCount, Values, paper
from neuraltd.tasks.two_state import TwoStateSection


class Settings(TwoStateSection):
    """Fig. 4."""

    seeds: SeedCount = paper("independent runs of each condition")
    beta_v: Values[Rate] = paper("the hidden layer's correction step sizes β_v")
    beta_w: Values[Rate] = paper("the output layer's correction step sizes β_w")


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """Every pair's return in each episode."""
    agents = [settings.greedy_gq(v, w) for v in settings.beta_v for w in settings.beta_w]
    grid = {
        "beta_v": (settings.beta_v, "β_v, hidden layer"),
        "beta_w": (settings.beta_w, "β_w, output layer"),
    }
    return settings.trained(agents, seeds, grid)
