"""Estimates with 95% intervals. The unit of resampling is always a whole seed.

Every function takes arrays whose first axis is the seed; a DataArray is transposed to make it so.
NaN is never skipped. A diverged run must hold the task's worst score, or infinity for an error.
Pass the `diverged` flags of all the runs behind the estimate, in any shape.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from neuraltd.analysis.numbers import UNBOUNDED as UNBOUNDED

RESAMPLES = 9_999
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A statistic under one condition. All three of its numbers are NaN where it is undefined."""

    value: float
    interval: tuple[float, float]
    standard_error: float
    seeds: int
    runs: int
    diverged: int
    label: str = ""
    control: bool = False
    per_seed: tuple[float, ...] = ()  # kept by `mean`, for paired comparisons between readings

    def named(self, label: str) -> Estimate:
        """This estimate under one value of the claim's unstated choice."""
        return replace(self, label=label)

    def as_control(self, label: str) -> Estimate:
        """This estimate as a control: shown beside the verdict, with no say in it."""
        return replace(self, label=label, control=True)


def by_seed(values: ArrayLike) -> NDArray[np.float64]:
    """`values` as floats, with the seed on the first axis."""
    if isinstance(values, xr.DataArray):
        values = values.transpose("seed", ...)
    return np.asarray(values, dtype=float)


def _counts(seeds: int, diverged: ArrayLike) -> dict[str, Any]:
    flags = np.asarray(diverged, dtype=bool)
    return {"seeds": seeds, "runs": flags.size, "diverged": int(flags.sum())}


def _resampled(statistic: Callable[..., Any], arrays: list[NDArray], resamples: int) -> NDArray:
    """The statistic of each resample, in blocks that bound the memory."""
    rng, seeds = np.random.default_rng(0), len(arrays[0])
    block = max(1, 2_000_000 // sum(array.size for array in arrays))
    sizes = [min(block, resamples - done) for done in range(0, resamples, block)]
    picks = (rng.integers(seeds, size=(size, seeds)) for size in sizes)
    return np.concatenate([statistic(*(array[pick] for array in arrays)) for pick in picks])


def bootstrap(statistic: Callable[..., Any], *values: ArrayLike, diverged: ArrayLike) -> Estimate:
    """A seeded percentile bootstrap, paired: all `values` are resampled by the same seeds.

    `statistic` gets each array with the shape (resample, seed, ...) and returns (resample,).
    Infinite results rank last or first. A resample whose result is NaN counts against both ends
    of the interval, so it can only make a verdict less certain.
    """
    arrays = [by_seed(value) for value in values]
    counts = _counts(len(arrays[0]), diverged)
    with np.errstate(all="ignore"):
        value = np.clip(statistic(*(array[None] for array in arrays))[0], -UNBOUNDED, UNBOUNDED)
        if np.isnan(value):
            return Estimate(math.nan, (math.nan, math.nan), math.nan, **counts)
        draws = np.clip(_resampled(statistic, arrays, RESAMPLES), -UNBOUNDED, UNBOUNDED)
    low = np.quantile(np.nan_to_num(draws, nan=-UNBOUNDED), 0.025, method="lower")
    high = np.quantile(np.nan_to_num(draws, nan=UNBOUNDED), 0.975, method="higher")
    finite = draws[np.abs(draws) < UNBOUNDED]
    spread = max(finite.std() if finite.size else 0.0, (high - low) / (2 * Z))
    return Estimate(float(value), (float(low), float(high)), float(spread), **counts)


def mean(values: ArrayLike, *, diverged: ArrayLike) -> Estimate:
    """The mean of one value per seed. For a paired comparison, pass the differences."""
    estimate = bootstrap(lambda x: x.mean(axis=1), values, diverged=diverged)
    return replace(estimate, per_seed=tuple(by_seed(values).tolist()))


def median(values: ArrayLike, *, diverged: ArrayLike) -> Estimate:
    """The median of one value per seed, for errors that have no bound."""
    return bootstrap(lambda x: np.median(x, axis=1), values, diverged=diverged)


def proportion(successes: ArrayLike, *, diverged: ArrayLike) -> Estimate:
    """The share of seeds that succeed, with Wilson's interval."""
    flags = np.asarray(successes, dtype=bool)
    n, k = flags.size, int(flags.sum())
    if n == 0:
        return Estimate(math.nan, (math.nan, math.nan), math.nan, **_counts(n, diverged))
    centre = (k + Z**2 / 2) / (n + Z**2)
    half = Z * math.sqrt(k * (n - k) / n + Z**2 / 4) / (n + Z**2)
    interval = max(centre - half, 0.0), min(centre + half, 1.0)
    spread = math.sqrt(centre * (1 - centre) / (n + Z**2))  # never 0, unlike the plain estimate
    return Estimate(k / n, interval, spread, **_counts(n, diverged))


def band(curves: ArrayLike, centre: str = "mean") -> NDArray[np.float64]:
    """The `mean` or `median` of (seed, x) curves and its pointwise 95% interval, as (3, x)."""
    values = by_seed(curves)
    seeds = len(values)
    weights = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), size=1_000)
    with np.errstate(all="ignore"):
        if centre == "mean":
            ends = np.quantile(weights @ values / seeds, [0.025, 0.975], axis=0)
            return np.vstack([values.mean(axis=0), ends])
        # A resample's median is an order statistic whose rank does not depend on the values.
        totals = weights.cumsum(axis=1)
        low = np.quantile((totals >= seeds / 2).argmax(axis=1), 0.025, method="lower")
        high = np.quantile((totals > seeds / 2).argmax(axis=1), 0.975, method="higher")
        return np.vstack(
            [np.median(values, axis=0), np.sort(values, axis=0)[[int(low), int(high)]]]
        )
