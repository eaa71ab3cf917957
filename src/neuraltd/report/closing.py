"""The lines with which a run ends."""

from neuraltd.analysis.wording import by_source, headline, tally, verdict_of
from neuraltd.records import read_json


def message(claims: str) -> str:
    """The main verdicts in the file `claims`."""
    lines = []
    for source, group in (sources := by_source(read_json(claims))).items():
        lines.append(tally(group, lead=f"{'Ours' if source == 'ours' else source}: of"))
        if source != "ours" or len(sources) == 1:
            lines += [f"  {verdict_of(claim)}: {claim['statement']}" for claim in headline(group)]
    return "\n".join(lines)
