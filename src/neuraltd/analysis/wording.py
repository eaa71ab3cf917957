"""Sentences that are built from the records of claims.json, so that no setting makes them false.

The report, the README and the end of a run all take their words from here.
"""

import re
from collections import Counter

from neuraltd.analysis.numbers import listed
from neuraltd.analysis.verdicts import DEPENDS, FAILS, INCONCLUSIVE, REPLICATES
from neuraltd.records import Record

COUNTED = {  # for one claim, and for several
    REPLICATES: ("replicates", "replicate"),
    FAILS: ("does not", "do not"),
    DEPENDS: ("depends on an unstated choice", "depend on an unstated choice"),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
}
OF_OURS = {REPLICATES: "holds", FAILS: "does not hold", DEPENDS: "depends on the condition"}


def verdict_of(claim: Record) -> str:
    """A claim's verdict. Our own claims hold or not, since they replicate nothing."""
    verdict: str = claim["verdict"]
    return OF_OURS.get(verdict, verdict) if claim["source"] == "ours" else verdict


def chance(claim: Record) -> str:
    """How likely a claim's verdict is to repeat on fresh seeds."""
    return "over 99%" if claim["repeats"] > 0.99 else f"{claim['repeats']:.0%}"


def by_source(claims: list[Record]) -> dict[str, list[Record]]:
    """Each paper's claims, the main ones first, and then our own."""
    sources = sorted(dict.fromkeys(c["source"] for c in claims), key="ours".__eq__)
    ordered = sorted(claims, key=lambda claim: not claim["main"])
    return {source: [c for c in ordered if c["source"] == source] for source in sources}


def tally(claims: list[Record], lead: str = "Of") -> str:
    """How many claims have each verdict, as a sentence."""
    counts = Counter(claim["verdict"] for claim in claims)
    parts = [f"{n} {words[n > 1]}" for key, words in COUNTED.items() if (n := counts[key])]
    if counts[FAILS] and not counts[REPLICATES]:
        parts[0] += " replicate"
    counted = listed(parts)
    if claims[0]["source"] == "ours":
        counted = counted.replace("replicate", "hold").replace(
            "an unstated choice", "the condition"
        )
    return f"{lead} {len(claims)} claim{'s' * (len(claims) != 1)}, {counted}."


def headline(claims: list[Record]) -> list[Record]:
    """The main claims among one source's, or its first few if none is marked."""
    return [claim for claim in claims if claim["main"]] or claims[:3]


def cause_of(claim: Record, claims: list[Record]) -> str:
    """Why a claim does not replicate, as a sentence; empty if this run gives no reason."""
    cause = claim["cause"]
    if not cause or claim["verdict"] not in (FAILS, DEPENDS):
        return ""
    if not re.fullmatch(r"\w+\.\w+", cause):
        return f"{cause[0].upper()}{cause[1:].removesuffix('.')}."
    held = (c["statement"] for c in claims if c["id"] == cause and c["verdict"] == REPLICATES)
    return next(held, "")


def causes(own: list[Record], claims: list[Record]) -> dict[str, list[Record]]:
    """The claims among `own` that each cause explains."""
    found: dict[str, list[Record]] = {}
    for claim in own:
        if cause := cause_of(claim, claims):
            found.setdefault(cause, []).append(claim)
    return found


def evidence(claim: Record, own: list[Record], claims: list[Record]) -> str:
    """A main claim's conclusion, with its caveat, or its cause unless `shared_causes` has that."""
    stricter = [c for c in claims if c["id"] == claim["caveat"] and c["verdict"] == FAILS]
    if stricter and claim["verdict"] == REPLICATES:
        statement = stricter[0]["statement"].removesuffix(".")
        return f"{claim['conclusion']} But our own stricter claim does not hold: “{statement}”."
    cause = cause_of(claim, claims)
    alone = cause and len(causes(own, claims)[cause]) == 1
    return f"{claim['conclusion']} {cause}" if alone else claim["conclusion"]


def shared_causes(own: list[Record], claims: list[Record]) -> list[str]:
    """A sentence or two for each cause that is behind several of a paper's verdicts."""
    return [
        f"{cause.removesuffix('.')} (the cause of {len(group)} failures)."
        for cause, group in causes(own, claims).items()
        if len(group) > 1
    ]


def readings(counts: Record) -> str:
    """How a claim fares under the other readings of a sensitivity study."""

    def fares(found: Record) -> str:
        return "holds in {holds}, fails in {fails} and is undecided in {undecided}".format(**found)

    total, kept = counts["readings"], counts["keeping_paper"]
    text = f"Of {total} reading{'s' * (total != 1)}, it {fares(counts)}."
    if counts["source"] == "ours":
        return text
    if kept["readings"] in (0, total):
        return f"{text} {'Each' if kept['readings'] else 'None'} keeps all that the paper states."
    return (
        f"{text} Of the {kept['readings']} that keep all that the paper states, it {fares(kept)}."
    )


def diagnosis(hypotheses: list[Record]) -> str:
    """What the verdicts on our hypotheses come to."""
    leads = {
        REPLICATES: "They support",
        FAILS: "They refute",
        DEPENDS: "They partly support",
        INCONCLUSIVE: "They leave open",
    }
    parts = []
    for verdict, lead in leads.items():
        found = [c["statement"].removesuffix(".") for c in hypotheses if c["verdict"] == verdict]
        if found:
            parts.append(f"{lead} {listed([f'“{text}”' for text in found])}.")
    return re.sub("^They", "These runs", " ".join(parts))
