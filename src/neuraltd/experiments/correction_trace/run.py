"""Nonlinear Greedy-GQ, with each term of its update measured at every step."""

import xarray as xr

from neuraltd.core.terms import TERMS
from neuraltd.seeds import Seeds
from neuraltd.settings import Rate, paper
from neuraltd.tasks.two_state import TwoStateSection


class Settings(TwoStateSection):
    """Fig. 5."""

    beta_v: Rate = paper("the hidden layer's correction step size β_v")
    beta_w: Rate = paper("the output layer's correction step size β_w")


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """The return and the mean size of each term, in each episode."""
    agent = settings.greedy_gq(settings.beta_v, settings.beta_w)
    return settings.trained([agent], seeds, {}, terms=list(TERMS))
