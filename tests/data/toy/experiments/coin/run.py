import xarray as xr
from payout import payout

from neuraltd.seeds import Purpose
from neuraltd.settings import Count, Probability, Section, ours, tuned


class Settings(Section):
    steps: Count = ours("tosses")
    bias: Probability = tuned("the chance of heads")


def run(settings, seeds):
    draws = [seeds.rng(seed, Purpose.DATA).random(settings.steps) for seed in seeds.indices]
    won = [payout(draw < settings.bias) for draw in draws]
    return xr.Dataset({"won": (("seed", "toss"), won), "diverged": ("seed", [False] * len(won))})
