"""Lee & Anderson's claims on made-up runs whose answers are known."""

import json

import numpy as np
import pytest
import xarray as xr

from neuraltd.analysis.claims import FAILS, REPLICATES, Claim
from neuraltd.analysis.declarations import declared
from neuraltd.analysis.two_state import late_score, smoothed
from neuraltd.core.terms import TERMS
from neuraltd.experiments.beta_grid.analysis import large_beta_v_is_better
from neuraltd.experiments.correction_trace import analysis as trace
from neuraltd.experiments.octopus import analysis as arm
from neuraltd.experiments.two_state.analysis import greedy_gq_is_best, td_misses_optimum
from neuraltd.experiments.two_state_diagnosis.run import ABLATIONS, SWEPT

SEEDS, EPISODES = 40, 30
# These say that a method fails, so they are rightly true of one that learns nothing.
FAILURES = {"td_misses_optimum", "linear_misses_optimum", "large_beta_does_not_learn"}
FAILURES |= {"discrete_fails", "td_fails_continuous", "td_fails_discrete"}


@pytest.fixture
def made_up(committed):
    """Makes an experiment's dataset, in which every run is at chance or never touches the goal."""

    def make(experiment, **changes):
        settings = committed[experiment] | {"late_episodes": 5} | changes
        others = [
            "linear_greedy_gq",
            "greedy_gq_large_beta",
            "flipped_h_large_beta",
            "nearest",
            "nearest_large_beta",
            "ours",
        ]
        grid = {
            "two_state": {"algorithm": settings.get("methods")},
            "beta_grid": {"beta_v": [0.1, 0.3, 0.5], "beta_w": [0, 1]},
            "correction_trace": {},
            "two_state_diagnosis": {"algorithm": [*SWEPT, *ABLATIONS, *others]},
            "octopus": {
                "algorithm": [name for name in settings.get("methods", ()) if name != "random"],
                "actions": settings.get("actions"),
                "init_scale": [0.1],
            },
        }[experiment]
        data = xr.Dataset(attrs={"settings": json.dumps(settings)})

        def fill(grid, prefix="", **values):
            grid = grid | {"seed": np.arange(SEEDS)}
            data[f"{prefix}diverged"] = xr.DataArray(False, grid, list(grid))
            grid["episode"] = np.arange(1, EPISODES + 1)
            for name, value in values.items():
                data[prefix + name] = xr.DataArray(float(value), grid, list(grid))

        if experiment == "octopus":
            fill(grid, episode_return=-10, steps=1000, touched=0, turn=-90)
        else:
            fill(grid, episode_return=150, **dict.fromkeys(TERMS, 0.5))
            fill({"rule": list(SWEPT), "alpha": [0.001, 0.01, 0.03]}, "sweep_", episode_return=150)
        return data

    return make


def touch(data, steps, turn=90, **where):
    for name, value in {"steps": steps, "touched": 1, "turn": turn}.items():
        data[name].loc[where] = value
    data.episode_return.loc[where] = 10 - 0.01 * (steps - 1)


def values(claim, data):
    return [estimate.value for estimate in claim.estimates(data)]


def untrained(data):
    """Each seed keeps the policy of its initial weights, which by luck is sometimes the best."""
    if "touched" in data:
        touch(data, 100, actions="continuous", seed=slice(0, 11))
        touch(data, 100, actions=["discrete", "discrete_matched"], seed=slice(12, 23))
        return
    for name in data:
        if name.endswith("episode_return"):
            data[name].loc[{"seed": slice(0, 9)}] = 200
        if name.endswith(("correction", "_h", "estimate")):
            data[name][:] = 0


def diverged(data):
    worst = {"episode_return": -10 if "touched" in data else 100, "diverged": True, "saturation": 1}
    for name in data:
        bare = name.removeprefix("sweep_")
        if bare in worst or bare in TERMS:
            data[name][:] = worst.get(bare, np.inf)


@pytest.mark.parametrize(
    "spoil", [untrained, lambda _: None, diverged], ids=["untrained", "constant", "diverged"]
)
@pytest.mark.parametrize(
    "experiment", ["two_state", "beta_grid", "correction_trace", "two_state_diagnosis", "octopus"]
)
def test_no_claim_of_success_holds_without_learning(made_up, experiment, spoil):
    spoil(data := made_up(experiment))
    for name, claim in declared(experiment, Claim).items():
        assert (estimates := claim.estimates(data)), name
        assert claim.ours or claim.section
        # This hypothesis is about what can be stumbled on, and luck may do that too.
        if (name, spoil) != ("discrete_finds_short_reaches", untrained) and name not in FAILURES:
            assert claim.verdict(estimates) != REPLICATES, name


def test_an_arm_that_does_as_the_paper_says_replicates_every_claim(made_up):
    data = made_up("octopus")
    touch(data, 150, algorithm="greedy_gq", actions="continuous", episode=slice(8, None))
    touch(data, 900, -250, actions=["discrete", "discrete_matched"], episode=slice(1, 6))
    for name, claim in declared("octopus", Claim).items():
        holds = not claim.ours or name == "beats_untrained"
        assert claim.verdict(claim.estimates(data)) == (REPLICATES if holds else FAILS), name
    assert values(arm.continuous_learns_faster, data) == [9 - EPISODES] * 2  # then 3 of 5 touch
    assert values(arm.greedy_gq_beats_td, data) == pytest.approx([18.51])


def test_each_set_of_discrete_actions_has_a_say(made_up):
    data = made_up("octopus")
    touch(data, 700, -250, actions="discrete_matched", episode=slice(1, 6))
    touch(data, 300, 40, actions="discrete", episode=slice(1, 6))
    for claim in (arm.discrete_turns_clockwise, arm.discrete_is_slow):
        assert values(claim, data) == [0, 1]
        assert claim.verdict(claim.estimates(data)).startswith("depends")
    assert values(arm.clockwise_takes_850_steps, data)[1] == 0


def test_a_run_counts_once_however_often_it_succeeds(made_up):
    data = made_up("octopus")
    touch(data, 900, -250, actions="discrete", episode=1, seed=slice(1, 9))
    touch(data, 300, -250, actions="discrete", seed=0)
    for claim in (arm.discrete_is_slow, arm.clockwise_takes_850_steps):
        ours, matched = claim.estimates(data)
        assert (ours.value, ours.seeds, ours.runs) == (0.9, 10, data.seed.size)
        assert np.isnan(matched.value) and matched.seeds == 0


def test_a_users_rule_is_a_rival(made_up):
    data = made_up("two_state", methods=["td", "greedy_gq", "mine", "td_large_step"])
    data.episode_return[:] = np.reshape([150, 180, 190, 200], (4, 1, 1))
    assert values(greedy_gq_is_best, data) == [-10]
    data = made_up("octopus", methods=["greedy_gq", "td", "mine"])
    touch(data, 301, algorithm="greedy_gq")
    touch(data, 101, algorithm="mine")
    assert values(arm.greedy_gq_beats_td, data) == pytest.approx([-2])


def test_centred_inputs_are_judged_and_a_larger_step_is_a_control(made_up):
    for method, verdict in {"td_centred_inputs": "depends", "td_large_step": REPLICATES}.items():
        data = made_up("two_state")
        data.episode_return.loc[{"algorithm": method}] = 199
        assert td_misses_optimum.verdict(td_misses_optimum.estimates(data)).startswith(verdict)


def test_a_late_overflow_scores_the_worst_return_and_scores_are_per_100_steps(made_up):
    data = made_up("correction_trace", steps=75)
    data.diverged[1] = True
    assert late_score(data).values[:2] == pytest.approx([200, 100])


def test_the_moving_average_looks_back():
    curve = xr.DataArray([2.0, 4.0, 8.0, np.inf], dims="episode")
    np.testing.assert_array_equal(smoothed(curve, 2), [2, 3, 6, np.inf])


def test_the_beta_claim_omits_overflows_and_its_control_scores_them(made_up):
    data = made_up("beta_grid")  # the middle row is in neither group
    data.episode_return[:] = np.reshape([150, 150, 199, 199, 180, 100], (3, 2, 1, 1))
    data.diverged[2, 1] = True
    omitted, scored = large_beta_v_is_better.estimates(data)
    assert (omitted.value, scored.value, omitted.diverged, omitted.runs) == (30, -10, 40, 160)


@pytest.mark.parametrize(
    ("returns", "errors", "share"),
    [
        ((150, 185), (1.0, 0.1), 1),
        ((150, 185), (0.5, 1.0), 0),
        ((110, 150), (1.0, 0.1), 0),
        ((150, 160), (1.0, 0.1), 0),
    ],
)
def test_a_jump_must_clear_chance_while_the_error_falls(made_up, returns, errors, share):
    data = made_up("correction_trace")
    data.episode_return[:], data.td_error[:] = (np.repeat(x, [7, 23]) for x in (returns, errors))
    assert values(trace.return_jumps_as_error_falls, data) == [share]


def test_the_sizes_of_the_corrections_count_only_in_runs_like_the_papers(made_up):
    data = made_up("correction_trace")
    data.episode_return[:20], data.hidden_correction[:10], data.output_correction[:] = 199, 0.1, 0.1
    assert values(trace.hidden_correction_is_large, data) == [0.25]
    assert values(trace.output_correction_is_small, data) == [0.75]
