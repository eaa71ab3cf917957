"""From estimates to verdicts, and from verdicts to sentences."""

import dataclasses

import numpy as np
import pytest

from neuraltd.analysis import numbers, wording
from neuraltd.analysis.claims import Claim, above, optional, pick
from neuraltd.analysis.declarations import declared
from neuraltd.analysis.judge import conclusion, judged
from neuraltd.analysis.statistics import Estimate, Z, mean
from neuraltd.analysis.verdicts import DEPENDS, FAILS, INCONCLUSIVE, REPLICATES, combined, repeats
from neuraltd.errors import UserError
from neuraltd.report.chart import marks


def records(data):
    return {name: judged("race", name, c, data) for name, c in declared("race", Claim).items()}


def test_each_verdict_and_its_conclusion(race):
    found = records(race())
    verdicts = [found[name]["verdict"] for name in ("wins", "loses", "depends", "ties")]
    assert verdicts == [REPLICATES, FAILS, DEPENDS, INCONCLUSIVE]
    assert found["depends"]["conclusion"] == "Holds with γ = 0.9; fails with γ = 0.99."
    assert (
        found["wins"]["conclusion"] == f"Holds: {10 ** -found['wins']['estimate']:.2g} times lower."
    )
    assert found["wins"]["tuned"] == "step"
    assert "needs 10 seeds and this run has 3" in records(race(seeds=3))["wins"]["conclusion"]


def test_a_conclusion_names_whole_conditions_where_no_one_part_decides():
    verdicts = {"a, x": REPLICATES, "a, y": FAILS, "b, x": FAILS, "b, y": REPLICATES}
    conditions = [{"label": f"{k}, z", "verdict": v, "seeds": 10} for k, v in verdicts.items()]
    assert conclusion(conditions) == "Holds with a and x or b and y; fails with a and y or b and x."


def test_only_a_condition_that_the_settings_leave_out_is_skipped(race):
    found = records(race({"td": 1, "greedy_gq": 40, "other": 1}))
    assert found["depends"]["verdict"] == DEPENDS  # the conditions after the skipped one count
    assert found["depends"]["left_out"] == ["`algorithm` = mine"]
    assert (found["ties"]["verdict"], found["ties"]["conditions"]) == (INCONCLUSIVE, [])


def picking(**labels):
    def measure(data):
        yield mean(np.full(10, -1), diverged=[])
        with optional():
            yield mean(pick(data, **labels).error, diverged=[])

    wins = declared("race", Claim)["wins"]
    measure.__module__ = wins.measure.__module__
    return dataclasses.replace(wins, measure=measure)


@pytest.mark.parametrize("labels", [{"algorithm": "greedy_qg"}, {"algoritm": "td"}])
def test_a_misspelling_is_an_error(race, labels):
    with pytest.raises(UserError, match=r"greedy_qg|algoritm"):
        picking(**labels).estimates(race())


def test_a_word_that_the_settings_allow_may_be_absent(race):
    assert len(picking(start="warm").estimates(race().assign_coords(start=["cold"]))) == 1


def test_a_cause_is_given_only_while_its_hypothesis_holds(race):
    claims = list(records(race()).values())
    theirs = wording.by_source(claims)["Lee & Anderson"]
    assert [claim["main"] for claim in theirs] == [True, True, False, False]
    assert wording.shared_causes(theirs, claims) == ["Greedy-GQ is slow (the cause of 2 failures)."]
    assert wording.evidence(theirs[0], theirs, claims) == theirs[0]["conclusion"]
    assert wording.evidence(theirs[0], theirs[:1], claims).endswith(". Greedy-GQ is slow.")
    claims[-1]["verdict"] = INCONCLUSIVE
    assert wording.shared_causes(theirs, claims) == []
    assert wording.diagnosis(claims[-1:]) == "These runs leave open “Greedy-GQ is slow”."


@pytest.mark.parametrize("conditions", [1, 2])
def test_the_chance_of_repeating_is_calibrated(conditions):
    """Over many true effects, verdicts repeat about as often as they are said to."""
    rng, threshold, said, happened = np.random.default_rng(0), above(0), [], []
    for truth in rng.uniform(-12, 12, (4000, conditions)):
        first, second = (
            [Estimate(x, (x - Z, x + Z), 1, 10, 10, 0) for x in rng.normal(truth)] for _ in range(2)
        )
        said.append(repeats(threshold, first))
        happened.append(len({combined(map(threshold.verdict, run)) for run in (first, second)}) < 2)
    said, happened = np.array(said), np.array(happened)
    for group in (said < 0.7, (said >= 0.7) & (said < 0.95), said >= 0.95):
        assert said[group].mean() == pytest.approx(happened[group].mean(), abs=0.04)


def test_the_chart_puts_what_holds_to_the_right(race):
    found = {name: marks(record) for name, record in records(race()).items()}
    assert [mark["low"] > 50 for mark in found["wins"]] == [True]  # and its control is not drawn
    assert found["loses"][0]["high"] < 50
    assert found["ties"][0]["low"] < 50 < found["ties"][0]["high"]


@pytest.mark.parametrize(
    ("plain", "value", "words"),
    [
        (numbers.log_ratio, np.log10(1 / 40), "40 times lower"),
        (numbers.log_ratio, 100, "infinitely higher"),
        (numbers.ratio, 0.5, "2 times lower"),
        (numbers.percent, 0.44, "44%"),
        (numbers.power_of_ten, -2, "0.01"),
        (numbers.number, -2.5e-7, "−2.5 × 10⁻⁷"),
        (numbers.number, 1e6, "10⁶"),
        (numbers.difference("steps"), -12, "12 steps less"),
        (numbers.fixed, -0.01, "0"),
    ],
)
def test_plain_values(plain, value, words):
    assert plain(value) == words


def test_a_range_gives_its_unit_once():
    assert numbers.span("order 1", "order 1.84") == "order 1 to 1.84"
    assert numbers.span("11 times lower", "9 times lower") == "9 to 11 times lower"
    assert numbers.span("2 times lower", "3 times higher") == "2 times lower to 3 times higher"


@pytest.mark.parametrize(
    ("stricter", "quoted"), [("does not replicate", True), ("replicates", False)]
)
def test_a_caveat_is_quoted_only_while_the_stricter_claim_fails(stricter, quoted):
    main = {
        "id": "a.x",
        "verdict": "replicates",
        "conclusion": "Holds.",
        "caveat": "a.y",
        "cause": "",
    }
    ours = {"id": "a.y", "verdict": stricter, "statement": "It beats a constant."}
    assert ("“It beats a constant”" in wording.evidence(main, [main], [main, ours])) == quoted
