"""The cartpole experiment's grid, and its claims on scores chosen by hand."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from neuraltd.analysis.claims import Claim
from neuraltd.analysis.declarations import declared
from neuraltd.experiments.cartpole import analysis
from neuraltd.experiments.cartpole.run import PROBE, Settings, run
from neuraltd.seeds import Seeds

# Late episode lengths, as [T = 50, T = 500] × [i = 5, i = 25].
SCORES = {
    "gradient_full": [[30, 40], [30, 44]],
    "gradient_semi": [[60, 80], [70, 90]],
    "newton_full": [[50, 20], [150, 180]],
    "newton_semi": [[10, 10], [30, 50]],
}


def train(seeds, **changes):
    config = yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text("utf-8"))
    return run(Settings(**config["cartpole"] | PROBE | changes), Seeds(1000, seeds))


def made_up_runs():
    coords = {"method": list(SCORES), "samples": [50, 500], "iterations": [5, 25]}
    late = xr.DataArray(np.array(list(SCORES.values()), float), coords)
    late = late.expand_dims(seed=range(10), discount=[0.9], newton_step=[0.01])
    lengths = late.where(xr.DataArray(np.arange(11) > 8, {"sweep": range(11)}), 9.0)
    data = xr.Dataset({"episode_length": lengths, "diverged": late < 0})
    data.attrs["settings"] = '{"horizon": 200}'
    return data.isel(samples=[1, 0])  # the config may list values in any order


def test_a_run_ignores_its_batch_and_the_rest_of_the_grid():
    alone = train(range(1, 2), methods=["newton_semi"], samples=[200], discounts=[0.9])
    among = train(range(3)).sel({name: alone[name].values for name in alone.diverged.dims})
    xr.testing.assert_identical(alone, among)


def test_every_condition_is_trained_differently():
    weights = train(range(1), iterations=[1, 2], newton_steps=[0.01, 0.02]).final_weights
    flat = weights.values.reshape(-1, weights.sizes["weight"])
    assert len(np.unique(flat, axis=0)) == 2 * 2 * 2 * (2 + 2 * 2)  # γ, T, i, methods with steps


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newton_needs_fewer_steps", 100 - 65),
        ("few_samples_hurt_newton", (100 + 160) / 2),
        ("more_steps_hurt_more", 160 - 100),
        ("first_order_stays_steady", (40 + 80) / 2 - 9),
        ("first_order_wins_on_few_samples", 80 - 20),
        ("newton_recovers", 180 / 200),
        ("newton_collapses_without_target", 25 / 100),
    ],
)
def test_claims_measure_what_they_say(name, expected):
    claim = getattr(analysis, name)
    (estimate,) = claim.estimates(made_up_runs())
    assert estimate.value == pytest.approx(expected)
    assert claim.verdict([estimate]) == "replicates"


def test_a_diverged_run_scores_zero_and_is_counted():
    data = made_up_runs()
    lost = (data.seed == 0) & (data.method == "newton_semi")
    data = data.assign(
        episode_length=data.episode_length.where(~lost), diverged=data.diverged | lost
    )
    (estimate,) = analysis.newton_collapses_without_target.estimates(data)
    assert (estimate.value, estimate.diverged) == (pytest.approx(0.9 * 0.25), 4)


def test_no_claim_holds_when_nothing_learns():
    data = made_up_runs()
    data["episode_length"] = xr.full_like(data.episode_length, 9.0)
    claims = declared("cartpole", Claim).values()
    assert {claim.verdict(claim.estimates(data)) for claim in claims} == {"does not replicate"}
