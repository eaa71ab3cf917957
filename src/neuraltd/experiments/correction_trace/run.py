"""Nonlinear Greedy-GQ, with each term of its update measured at every step."""

import xarray as xr

from neuraltd.engine.term_sizes import TERMS
from neuraltd.seeds import Seeds
from neuraltd.settings import Rate, paper
from neuraltd.tasks.two_state import SHORT_PROBE, TwoStateSection, as_dataset
from neuraltd.tasks.two_state_training import train

PROBE = SHORT_PROBE


class Settings(TwoStateSection):
    """Fig. 5."""

    beta_v: Rate = paper("the hidden layer's correction step size β_v")
    beta_w: Rate = paper("the output layer's correction step size β_w")


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    """The return and the mean size of each term, in each episode."""
    agent = settings.network(settings.beta_v, settings.beta_w)
    runs = train([agent], settings.training(), seeds, trace_every=1)
    return as_dataset(runs, seeds, {}, terms=list(TERMS))


def megabytes(settings: Settings) -> float:
    """One seed's arrays."""
    return settings.megabytes(1, traced=True)
