"""The comparisons of control rules: their runs against plain numpy, and their claims."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from neuraltd.analysis.claims import DEPENDS, FAILS, REPLICATES
from neuraltd.core.environments import baird_counterexample as baird
from neuraltd.experiments.control import analysis as arm_claims
from neuraltd.experiments.control import run as arm
from neuraltd.experiments.control_baird import analysis as baird_claims
from neuraltd.experiments.control_baird import run as off_policy
from neuraltd.seeds import Seeds


def verdict(claim, data):
    return claim.verdict(claim.estimates(data))


def test_bairds_behaviour_visits_every_state_equally():
    draws = (np.arange(600) + 0.5) / 600
    visits = np.zeros(7)
    for action, chance in enumerate(baird.BEHAVIOUR):
        (after,), reward, terminated = baird.baird_counterexample([3], [action], draws)
        visits += chance * np.bincount(after.astype(int), minlength=7) / len(draws)
        assert reward == 0 and not terminated
    assert_allclose(visits, 1 / 7)


def test_linear_td_on_bairds_counterexample_follows_its_expected_update(committed):
    small = {"methods": ["td"], "parameters": {}, "models": ["linear"], "episodes": 20}
    settings = off_policy.Settings(**committed["control_baird"] | small | {"alpha": 0.001})
    errors = off_policy.run(settings, Seeds(1000, range(4))).value_error.squeeze()

    def values(w):
        return np.append(2 * w[:6] + w[7], w[6] + 2 * w[7])

    w = np.array([1.0, 1, 1, 1, 1, 1, 10, 1])
    assert_allclose(errors.sel(step=0), np.sqrt((6 * 3**2 + 12**2) / 7))
    for _ in range(20_000):  # each state takes the solid action one step in 49
        delta = 0.99 * values(w)[6] - values(w)
        w += 0.001 / 49 * np.array([*2 * delta[:6], delta[6], delta[:6].sum() + 2 * delta[6]])
    expected = np.sqrt(np.mean(values(w) ** 2))
    assert expected > 5 * errors.sel(step=0).max()
    assert errors.sel(step=20_000).mean() == pytest.approx(expected, rel=0.1)


def test_every_removal_changes_the_default_rule_and_no_other(committed):
    def described(method, removed):
        settings = arm.Settings(**committed["control"] | {"removed": removed})
        agent = arm._agent(settings, method, None)
        return repr(vars(agent) | {"shift": None, "gain": None})

    parts = arm.Part.__args__
    assert len({described("normalised_gq", part) for part in parts}) == len(parts)
    assert len({described("greedy_gq_lambda", part) for part in parts}) == 1


def arm_runs(**steps):
    """Ten seeds of rules whose episodes all take the given steps. 1,000 is a failure."""
    dims = "algorithm", "actions", "seed", "episode"
    taken = xr.DataArray(np.multiply.outer(list(steps.values()), np.ones((1, 10, 4))), dims=dims)
    touched = 1.0 * (taken < 1000)
    variables = {"steps": taken, "touched": touched, "episode_return": 10 * touched - taken / 100}
    return xr.Dataset(
        variables | {"diverged": taken.isel(episode=0) < 0},
        {"algorithm": list(steps), "actions": ["continuous"], "seed": range(10)},
        {"settings": json.dumps({"late_episodes": 2, "max_steps": 1000})},
    )


@pytest.mark.parametrize(
    ("steps", "short", "best"),
    [
        ({"normalised_gq": 99, "td": 200, "mine": 300}, REPLICATES, REPLICATES),
        ({"normalised_gq": 100, "td": 200, "mine": 50}, FAILS, FAILS),
        ({"normalised_gq": 1000, "td": 999}, FAILS, FAILS),
    ],
)
def test_the_arms_claims(steps, short, best):
    assert verdict(arm_claims.short_reaches, arm_runs(**steps)) == short
    assert verdict(arm_claims.default_is_best, arm_runs(**steps)) == best


@pytest.mark.parametrize(
    ("linear", "network", "runs_away", "diverges", "converges"),
    [
        ([1, 1, 1], [1, 1, 1], FAILS, FAILS, FAILS),
        ([1, 0.1, 0.001], [1, 2, 0], FAILS, FAILS, REPLICATES),
        ([1, 50, np.inf], [1, np.inf, np.inf], REPLICATES, REPLICATES, FAILS),
        ([1, 50, 1e6], [1, 50, 0], REPLICATES, DEPENDS, FAILS),
    ],
)
def test_the_off_policy_claims(linear, network, runs_away, diverges, converges):
    errors = xr.DataArray([linear, network], {"model": ["linear", "network"], "step": range(3)})
    errors = errors.expand_dims(algorithm=["td"], seed=range(10))
    diverged = np.isinf(errors).any("step")
    data = xr.Dataset({"value_error": errors, "bellman_error": errors, "diverged": diverged})
    assert verdict(baird_claims.td_runs_away, data) == runs_away
    assert verdict(baird_claims.td_diverges, data) == diverges
    assert verdict(baird_claims.bounded_and_converges, data) == converges
