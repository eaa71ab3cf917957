"""Newton's rate and limit on Baird's star, beside what linear algebra predicts for each."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from neuraltd.core.environments import baird
from neuraltd.core.types import Floats
from neuraltd.engine.mlp import Network
from neuraltd.engine.td_minimisation import Transitions
from neuraltd.seeds import Seeds
from neuraltd.settings import Count, Positive, Values, ours, paper
from neuraltd.tasks import baird as star
from neuraltd.tasks.tables import Run, labelled, tabulate

TOLERANCE = 1e-6  # relative, for the variables that LAPACK computes
OWN_SEEDS = 10_000  # added to each seed's index, so that no run of `baird` is repeated here


class Settings(star.StarSettings):
    regularisers: Values[Positive] = ours("values of c at which the rate is measured")
    regulariser: Positive = paper("c of Eq. 8, where the limit is measured")
    sample_sizes: Values[Count] = ours("roll-out lengths at which the limit is measured")


def least_curvature(network: Network, weights: Floats, batch: Transitions) -> float:
    """σ²: the least eigenvalue of the Hessian JᵀJ/N among those that the states give it.

    The loss sees only one value per state, so every further eigenvalue is zero.
    """
    if not np.isfinite(weights).all():
        return np.nan
    assert batch.importance is not None
    successors = batch.discounts[:, None] * network.jacobian(weights, batch.next_states)
    jacobian = network.jacobian(weights, batch.states) - successors
    scaled = np.sqrt(batch.importance / len(jacobian))[:, None] * jacobian
    singular_values = np.linalg.svd(scaled, compute_uv=False)
    return float(singular_values[: baird.N_STATES][-1] ** 2)


def loss_minimiser(frequencies: Floats, discount: float) -> Floats:
    """The table of values that minimises Eq. 3, given how often each s → s′ occurs."""
    here, there = np.nonzero(frequencies)
    roots, table = np.sqrt(frequencies[here, there]), np.eye(baird.N_STATES)
    design = roots[:, None] * (table[here] - discount * table[there])
    return np.asarray(np.linalg.lstsq(design, roots * baird.rewards()[here])[0], dtype=np.float64)


def td_fixed_point(frequencies: Floats, discount: float) -> Floats:
    """The table at which each state's TD errors sum to zero; it carries sampling noise alone."""
    visits = frequencies.sum(axis=1)
    bellman = np.diag(visits) - discount * frequencies
    return np.asarray(np.linalg.lstsq(bellman, visits * baird.rewards())[0], dtype=np.float64)


def long_run_frequencies(stay: float) -> Floats:
    """How often each s → s′ occurs in an endless roll-out, up to a common factor."""
    chain = baird.transition_matrix(stay)
    visits = chain[baird.CENTRE].copy()  # of each outer state, per visit to the centre
    visits[baird.CENTRE] = 1.0
    return visits[:, None] * chain


def _rates(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    features, counts = star.observe(seeds, index, settings.transitions, settings.stay)
    batch = star.sampled_batch(features, counts, settings.discount)
    for regulariser in settings.regularisers:
        fit = settings.fit(seeds, index, batch, regulariser)
        yield {
            "distance": star.distances(fit),
            "curvature": least_curvature(settings.value_network(), fit.weights, batch),
            "diverged": fit.diverged,
        }


def _limits(settings: Settings, seeds: Seeds, index: int) -> Iterator[Run]:
    for sample_size in settings.sample_sizes:
        features, counts = star.observe(seeds, index, sample_size, settings.stay)
        batch = star.sampled_batch(features, counts, settings.discount)
        fit = settings.fit(seeds, index, batch, settings.regulariser)
        yield {
            "value": settings.value_network().values(fit.weights, features),
            "minimiser": loss_minimiser(counts / sample_size, settings.discount),
            "fixed_point": td_fixed_point(counts / sample_size, settings.discount),
            "final_weights": fit.weights,
            "limit_diverged": fit.diverged,
        }


def run(settings: Settings, seeds: Seeds) -> xr.Dataset:
    indices = [OWN_SEEDS + index for index in seeds.indices]
    by_seed = {"seed": (seeds.indices, "seed")}
    rates = tabulate(
        (result for index in indices for result in _rates(settings, seeds, index)),
        grid={**by_seed, "regulariser": (settings.regularisers, "regulariser c")},
        variables={
            "distance": (("iteration",), "distance of the weights from the last iterate"),
            "curvature": ((), "least non-zero eigenvalue σ² of the Hessian at the last iterate"),
            "diverged": ((), "diverged, where the rate is measured"),
        },
    )
    limits = tabulate(
        (result for index in indices for result in _limits(settings, seeds, index)),
        grid={**by_seed, "sample_size": (settings.sample_sizes, "transitions")},
        variables={
            "value": (("state",), "learned value"),
            "minimiser": (("state",), "value in the table that minimises the sampled loss"),
            "fixed_point": (("state",), "value at the sample's TD fixed point"),
            "final_weights": (("weight",), "final weights"),
            "limit_diverged": ((), "diverged, where the limit is measured"),
        },
    )
    exact = baird.exact_values(settings.discount, settings.stay)
    endless = loss_minimiser(long_run_frequencies(settings.stay), settings.discount)
    data = rates.assign(limits.data_vars).assign_coords(
        iteration=labelled("iteration", np.arange(settings.iterations + 1), "iteration"),
        exact_value=labelled("state", exact, "exact value"),
        endless_minimiser=labelled("state", endless, "the sampled loss's minimiser, endless data"),
    )
    for name in ("curvature", "minimiser", "fixed_point", "endless_minimiser"):
        data[name].attrs["tolerance"] = TOLERANCE
    return settings.network.described(data, settings.value_network().sizes)
