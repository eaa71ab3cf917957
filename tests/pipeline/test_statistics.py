import math

import numpy as np
import pytest
from scipy import stats

from neuraltd.analysis.claims import DEPENDS, FAILS, INCONCLUSIVE, REPLICATES, above, claim
from neuraltd.analysis.statistics import UNBOUNDED, Estimate, band, mean, median, proportion

SAMPLE = np.random.default_rng(3).exponential(size=40)
NONE = np.zeros(40, bool)


def test_the_bootstrap_agrees_with_scipys_percentile_method():
    theirs = stats.bootstrap((SAMPLE,), np.mean, method="percentile", rng=np.random.default_rng(1))
    ours = mean(SAMPLE, diverged=NONE)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval), abs=0.02)
    assert ours.standard_error == pytest.approx(stats.sem(SAMPLE), rel=0.05)
    assert ours == mean(SAMPLE, diverged=NONE)


@pytest.mark.parametrize("k", [0, 3, 10])
def test_proportions_have_wilsons_interval(k):
    theirs = stats.binomtest(k, 10).proportion_ci(method="wilson")
    assert proportion(np.arange(10) < k, diverged=NONE).interval == pytest.approx(tuple(theirs))


def test_constant_lost_and_infinite_samples():
    assert mean(np.full(10, 2.0), diverged=NONE).interval == (2, 2)
    assert math.isnan(mean([1, 2, np.nan], diverged=[0, 0, 1]).value)
    ranked = median([1, 2, 3, np.inf, np.inf], diverged=[0, 0, 0, 1, 1])
    assert (ranked.value, ranked.interval[1], ranked.diverged, ranked.runs) == (3, UNBOUNDED, 2, 5)


@pytest.mark.parametrize(("centre", "estimator"), [("mean", mean), ("median", median)])
def test_bands_agree_with_the_bootstrap(centre, estimator):
    sample = SAMPLE[:39]
    point = estimator(sample, diverged=NONE)
    drawn = band(sample[:, None], centre)[:, 0]
    assert drawn == pytest.approx([point.value, *point.interval], abs=0.08)


def between(low, high, seeds=10):
    return Estimate((low + high) / 2, (low, high), 1, seeds, seeds, 0)


@pytest.mark.parametrize(
    ("estimates", "verdict"),
    [
        ([between(1, 2)], REPLICATES),
        ([between(-2, -1)], FAILS),
        ([between(-1, 9)], INCONCLUSIVE),
        ([between(1, 2, seeds=9)], INCONCLUSIVE),
        ([between(math.nan, math.nan)], INCONCLUSIVE),
        ([], INCONCLUSIVE),
        ([between(1, 2), between(-2, -1)], DEPENDS),
        ([between(1, 2), between(-1, 9)], INCONCLUSIVE),
        ([between(-2, -1), between(-1, 9)], INCONCLUSIVE),
        ([between(1, 2), between(-1, 9), between(-2, -1)], DEPENDS),
        ([between(1, 2), between(-2, -1).as_control("control")], REPLICATES),
    ],
)
def test_verdicts(estimates, verdict):
    declared = claim("", statistic="", threshold=above(0), reason="", floor=0)(list)
    assert declared.verdict(estimates) == verdict
