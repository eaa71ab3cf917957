import numpy as np

from neuraltd.analysis.claims import below, claim, optional, pick, summary
from neuraltd.analysis.declarations import LEE_ANDERSON, Frames, animation, figure
from neuraltd.analysis.figures import colour, curve, label, panels, shared_legend
from neuraltd.analysis.numbers import log_ratio
from neuraltd.analysis.statistics import mean, median

TITLE, PAPER = "A race", LEE_ANDERSON
LOWER = {"statistic": "median log10 ratio of errors", "threshold": below(0), "floor": 0.1}
LOWER |= {"reason": "At 0 they are equal.", "plain": log_ratio, "ignores": ("spare",)}


def against(data, one, other):
    pair = pick(data, algorithm=[one, other]).isel(episode=-1)
    ratio = np.log10(pair.error.isel(algorithm=0) / pair.error.isel(algorithm=1))
    return median(ratio, diverged=pair.diverged)


@claim("TD wins by 100% & more at β_v ≥ 0.5 <i>", section="IV.A", **LOWER)
def wins(data):
    yield against(data, "td", "greedy_gq")
    yield against(data, "greedy_gq", "td").as_control("reversed")


@claim("Greedy-GQ wins.", main=True, cause="race.slow", **LOWER)
def loses(data):
    return against(data, "greedy_gq", "td")


@claim("The first of each pair wins.", main=True, cause="race.slow", **LOWER)
def depends(data):
    with optional():
        yield against(data, "mine", "greedy_gq").named("γ = 0.9, α = 1")
    yield against(data, "td", "greedy_gq").named("γ = 0.9, α = 2")
    yield against(data, "greedy_gq", "td").named("γ = 0.99, α = 1")


@claim("=My rule wins.", **LOWER)
def ties(data):
    return against(data, "mine", "td")


@claim("Greedy-GQ is slow.", ours=True, figure="why", **LOWER)
def slow(data):
    return against(data, "td", "greedy_gq")


@summary("mean last error", floor=0.1)
def last_error(data):
    return mean(pick(data, algorithm="td").error.isel(episode=-1), diverged=data.diverged)


@figure("Errors", shows="Means with {{ bands }}.", alt="Error against episode.", says="It wins.")
def race(data):
    drawing, (row,) = panels(1, 2, sharey=True)
    for axes, centre in zip(row, ("mean", "median"), strict=True):
        for name in data.algorithm.values:
            error = pick(data, algorithm=name).error
            curve(axes, data.episode, error, centre, color=colour(name), label=label(name))
        axes.set(title=f"The {centre} at β_v = 1, under a title that is long", xlabel="Episode")
    shared_legend(drawing, 3)
    return drawing


@figure("Why", shows="The last errors.", explains=("race.loses",))
def why(data):
    drawing, ((axes,),) = panels()
    drawing.colorbar(axes.imshow(data.error.isel(episode=-1).T))
    return drawing


def square(caption):
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    return lambda data: Frames(corners + np.arange(40)[:, None, None] / 10, (5, 5), caption)


first = animation(figure="race")(square("The first square."))
second = animation(figure="race")(square("The second square."))
