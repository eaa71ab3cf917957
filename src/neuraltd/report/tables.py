"""The verdicts as tables for a spreadsheet and for a paper."""

import csv
import io
import math

from neuraltd.analysis.statistics import UNBOUNDED
from neuraltd.analysis.symbols import as_tex
from neuraltd.analysis.wording import by_source, verdict_of
from neuraltd.records import Record

OF_CLAIM = ["id", "source", "section", "main", "statement", "verdict", "conclusion", "repeats"]
OF_CLAIM += ["tuned", "statistic", "side"]
OF_CONDITION = ["label", "control", "verdict", "plain", "seeds", "runs", "diverged"]
TEX_HEAD = r"""% Needs \usepackage{booktabs,longtable}, on a page of one column.
\begin{longtable}{@{}p{0.36\linewidth}p{0.38\linewidth}p{0.17\linewidth}@{}}
\toprule
Claim & Estimate (95\% interval) & Verdict \\
\endhead
"""


def _rounded(value: float | None) -> str:
    if value is None:
        return ""
    return f"{math.copysign(math.inf, value) if abs(value) >= UNBOUNDED else value:z.4g}"


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell


def as_csv(claims: list[Record]) -> str:
    """One row for each condition of each claim, with numbers to four digits."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    names = ["condition", "control", "condition_verdict", *OF_CONDITION[3:]]
    writer.writerow([*OF_CLAIM, "threshold", "estimate", "low", "high", *names])
    for claim in claims:
        for found in claim["conditions"] or [{}]:
            numbers = claim["threshold"], found.get("estimate"), *found.get("interval", [None] * 2)
            writer.writerow(
                [_as_text(claim[key]) for key in OF_CLAIM]
                + [_rounded(value) for value in numbers]
                + [_as_text(found.get(key, "")) for key in OF_CONDITION]
            )
    return text.getvalue()


def _evidence(claim: Record) -> list[str]:
    lines = [
        f"{c['label']}: " * bool(c["label"])
        + c["plain"]
        + f" ({c['plain_interval']})" * bool(c["plain_interval"])
        for c in claim["conditions"]
        if not c["control"]
    ]
    return [*lines, f"Threshold: {claim['plain_threshold']}"]


def as_latex(claims: list[Record]) -> str:
    """A table to \\input, with one row for each claim and main claims in bold."""
    lines = []
    for source, group in by_source(claims).items():
        title = "Our own claims" if source == "ours" else source
        lines += [r"\midrule", rf"\multicolumn{{3}}{{@{{}}l}}{{\emph{{{as_tex(title)}}}}} \\*"]
        for claim in group:
            statement = as_tex(claim["statement"])
            cells = (
                rf"\textbf{{{statement}}}" if claim["main"] else statement,
                r"\par ".join(map(as_tex, _evidence(claim))),
                as_tex(verdict_of(claim) + " (tuned)" * bool(claim["tuned"])),
            )
            row = " & ".join(rf"\raggedright {cell}" for cell in cells)
            lines.append(rf"\addlinespace {row} \tabularnewline")
    return TEX_HEAD + "\n".join([*lines, r"\bottomrule", r"\end{longtable}", ""])
