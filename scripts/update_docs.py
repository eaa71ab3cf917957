"""Rewrite the generated parts of the docs: envs/run python scripts/update_docs.py

A block lies between `<!-- generated: NAME ARGUMENTS -->` and `<!-- end -->`, and a part of a
sentence between `<!-- NAME: ID | CONDITION -->` and `<!-- end -->`. docs/report.md lists the names.
Results come from reports/expected.json and docs/sensitivity.json. With --check, nothing is
written, and the exit status says whether the docs are up to date.
"""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import yaml

from neuraltd.analysis import wording
from neuraltd.analysis.judge import within
from neuraltd.analysis.numbers import number, setting
from neuraltd.analysis.symbols import as_markdown
from neuraltd.config.checked import checked
from neuraltd.config.nested import flattened
from neuraltd.config.schema import schema_of, settings_in
from neuraltd.errors import UserError
from neuraltd.files import write_text
from neuraltd.records import Record, read_json
from neuraltd.report.pages import papers
from neuraltd.settings import Group

ROOT = Path(__file__).resolve().parent.parent
PART = re.compile(r"(<!-- ([a-z]+): ([^\n]*?) -->).*?(<!-- end -->)", re.DOTALL)
FRAGILE = 0.9  # a verdict that is less likely than this to repeat


@cache
def reference() -> Record:
    return read_json(ROOT / "reports/expected.json")


@cache
def study() -> Record:
    return read_json(ROOT / "docs/sensitivity.json")


@cache
def groups() -> dict[str, Group]:
    config = checked(yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8")))
    return {"": config.general, **config.sections}


def table(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [[as_markdown(str(cell)) for cell in line] for line in [heading, *rows]]
    cells.insert(1, ["---"] * len(heading))
    lines = [" | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in line) for line in cells]
    return "".join(f"| {line} |\n" for line in lines)


def of_experiments(records: list[Record], experiments: tuple[str, ...]) -> list[Record]:
    if unknown := set(experiments) - set(reference()["settings"]):
        raise UserError(f"the reference has no experiment {unknown.pop()}")
    return [record for record in records if not experiments or record["experiment"] in experiments]


def record_of(name: str) -> Record:
    for record in reference()["claims"] + reference()["summaries"]:
        if record["id"] == name:
            return record
    raise UserError(f"the reference has no claim or summary {name}")


def condition_of(name: str, label: str) -> Record:
    """The condition with this label or, if none is given, the first that is no control."""
    found = record_of(name)["conditions"]
    for condition in found:
        if condition["label"] == label if label else not condition["control"]:
            return condition
    raise UserError(f"{name} has no condition {label!r}. It has {[c['label'] for c in found]}")


def with_interval(condition: Record) -> str:
    return condition["plain"] + f" ({condition['plain_interval']})" * bool(
        condition["plain_interval"]
    )


def leaders(name: str, part: str, sign: int) -> str:
    """The two best conditions, of those whose labels have `part` between commas."""
    found = [
        c | {"label": ", ".join(p for p in c["label"].split(", ") if p != part)}
        for c in record_of(name)["conditions"]
        if not c["control"] and c["estimate"] is not None and part in ["", *c["label"].split(", ")]
    ]
    if len(found) < 2:
        raise UserError(f"{name} has no two conditions with {part!r}")
    best, second, *_ = sorted(found, key=lambda condition: -sign * condition["estimate"])
    clear = min(sign * end for end in best["interval"]) > max(sign * e for e in second["interval"])
    link = "ahead of" if clear else "not clearly ahead of"
    first, then = (f"{c['label']} with {with_interval(c)}" for c in (best, second))
    return f"{first}, {link} {then}"


def verdict(claim: Record) -> str:
    return wording.verdict_of(claim) + " (tuned)" * bool(claim["tuned"])


def verdicts() -> str:
    """Each paper's main claims, as the report opens with them."""
    parts = []
    for source, own in wording.by_source(everything := reference()["claims"]).items():
        if source != "ours":
            main = [
                f"- {as_markdown(c['statement'])} **{c['verdict'].capitalize()}.** "
                + as_markdown(wording.evidence(c, own, everything))
                for c in wording.headline(own)
            ]
            parts += [f"**{source} ({papers()[source]['year']}).** {wording.tally(own)}"]
            parts += [
                "\n".join(main),
                as_markdown(" ".join(wording.shared_causes(own, everything))),
            ]
    return "\n\n".join(filter(None, parts)) + "\n"


def claims(*experiments: str) -> str:
    tables = []
    for source, own in wording.by_source(
        of_experiments(reference()["claims"], experiments)
    ).items():
        rows = [(c["statement"], verdict(c), c["conclusion"], wording.chance(c)) for c in own]
        title = "Our claim" if source == "ours" else source
        tables.append(table([title, "Verdict", "Evidence", "Repeats"], rows))
    return "\n".join(tables)


def summaries(*experiments: str) -> str:
    rows = [
        ("" if at else record["statistic"], condition["label"], with_interval(condition))
        for record in of_experiments(reference()["summaries"], experiments)
        for at, condition in enumerate(record["conditions"])
    ]
    return table(["Statistic", "Condition", "Estimate (95% interval)"], rows)


def conditions(name: str) -> str:
    record = record_of(name)
    rows = [
        (
            "Control: " * c["control"] + (c["label"] or "As set"),
            with_interval(c),
            f"{c['diverged']} of {c['runs']}",
        )
        for c in record["conditions"]
    ]
    statistic = record["statistic"][0].upper() + record["statistic"][1:]
    return table(["Condition", f"{statistic} (95% interval)", "Diverged"], rows)


def causes() -> str:
    """Each cause that the run supports, and the claims whose failure it explains."""
    rows = [
        (cause, " ".join(claim["statement"] for claim in group))
        for cause, group in wording.causes(reference()["claims"], reference()["claims"]).items()
    ]
    return table(["Cause", "Claims that fail, in some or all conditions"], rows)


def fragile() -> str:
    """The papers' verdicts that fresh seeds are most likely to change."""
    theirs = [claim for claim in reference()["claims"] if claim["source"] != "ours"]
    changes = sum(1 - claim["repeats"] for claim in theirs)
    weak = sorted((c for c in theirs if c["repeats"] < FRAGILE), key=lambda c: c["repeats"])
    text = (
        f"On fresh seeds we expect {changes:.1f} of the papers' {len(theirs)} verdicts to change."
        f" The chance of repeating is under {FRAGILE:.0%} for {len(weak) or 'none'} of them.\n"
    )
    rows = [(c["statement"], c["verdict"], wording.chance(c)) for c in weak]
    return text + ("\n" + table(["Claim", "Verdict", "Repeats"], rows)) * bool(weak)


def sensitivity(*experiments: str) -> str:
    """Every claim of the papers under the other readings, whichever way its verdict went."""

    def counts(found: Record) -> str:
        return "{holds} / {fails} / {undecided}".format(**found) if found["readings"] else "none"

    def rerun(fresh: Record | None) -> str:
        return fresh["verdict"] + " (departs)" * (not fresh["keeps_paper"]) if fresh else ""

    heading = ["Verdict", "All readings", "Keeping the paper", "Matters most", "Best, afresh"]
    tables = []
    for source, own in wording.by_source(of_experiments(study()["claims"], experiments)).items():
        rows = [
            (
                c["statement"],
                wording.verdict_of(c),
                counts(c),
                counts(c["keeping_paper"]) * (source != "ours"),
                f"`{c['matters_most']}`" * bool(c["matters_most"]),
                rerun(c["fresh"]),
            )
            for c in own
        ]
        if source != "ours" or experiments:
            tables.append(table(["Our claim" if source == "ours" else source, *heading], rows))
    covered = {claim["id"] for claim in study()["claims"]}
    rest = [
        f"- {as_markdown(claim['statement'])}\n"
        for claim in of_experiments(reference()["claims"], experiments)
        if claim["source"] != "ours" and claim["id"] not in covered
    ]
    if rest:
        tables.append("No study covers these claims:\n\n" + "".join(rest))
    return "\n".join(tables)


def readings(name: str) -> str:
    """One claim under each reading of a small study."""
    curve = next((c for c in study()["claims"] if c["id"] == name and c["points"]), None)
    if curve is None:
        raise UserError(f"the summary does not list the readings of {name}")
    rows = [
        (*p["choices"].values(), with_interval(p), wording.verdict_of(curve | p))
        for p in curve["points"]
    ]
    choices = [f"`{choice}`" for choice in curve["points"][0]["choices"]]
    return table([*choices, "Estimate (95% interval)", "Verdict"], rows)


def rankings() -> str:
    rows = [
        (r["statement"], r["verdict"], "{} ({} to {})".format(*map(number, numbers)))
        for r in study()["rankings"]
        for numbers in [(r["estimate"], *r["interval"])]
    ]
    heading = ["Claim", "Verdict", "Lead over the best other value (95% interval)"]
    return table(heading, rows) if rows else "No study makes such a claim.\n"


def misprints(paper: str) -> str:
    rows = {found["key"]: found["misprints"] for found in papers().values()}[paper]
    return table(["In the paper", "Our reading"], [(r["printed"], r["reading"]) for r in rows])


def settings() -> str:
    """Every setting, from the models that validate it."""
    parts = []
    for name, group in groups().items():
        values = flattened(group.model_dump(mode="json"))
        rows = [
            (f"`{key}`", setting(value), s.source, s.description, s.allowed * (key == s.key))
            for s in settings_in(schema_of(type(group)))
            for key, value in {k: v for k, v in values.items() if within(k, s.key)}.items()
            or [(s.key, {})]
        ]
        parts.append(f"### {f'`{name}`' if name else 'Top level'}\n")
        parts.append(table(["Key", "Default", "Source", "Meaning", "Allowed"], rows))
    return "\n".join(parts)


BLOCKS: list[Callable[..., str]] = [verdicts, claims, summaries, conditions, causes, fragile]
BLOCKS += [sensitivity, readings, rankings, misprints, settings]
INLINE: dict[str, Callable[[str, str], str]] = {
    "value": lambda name, label: condition_of(name, label)["plain"],
    "interval": lambda name, label: with_interval(condition_of(name, label)),
    "highest": lambda name, part: leaders(name, part, 1),
    "lowest": lambda name, part: leaders(name, part, -1),
    "verdict": lambda name, _: wording.verdict_of(record_of(name)),
    "conclusion": lambda name, _: record_of(name)["conclusion"],
}


def generated(kind: str, request: str) -> str:
    if kind in INLINE:
        name, _, label = request.replace("\\|", "|").partition("|")
        return as_markdown(INLINE[kind](name.strip(), label.strip()))
    name, *arguments = request.split()
    blocks = {block.__name__: block for block in BLOCKS}
    if kind != "generated" or name not in blocks:
        raise UserError("there is no such part")
    return "\n" + blocks[name](*arguments)


def main() -> None:
    faults = []
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:

        def renewed(part: re.Match[str], page: Path = page) -> str:
            try:
                return part[1] + generated(part[2], part[3]) + part[4]
            except UserError as error:
                faults.append(f"{page.name}: {part[1]}: {error}")
                return part[0]

        old = page.read_text(encoding="utf-8")
        # Markdown reads a line that starts with a comment as HTML, so it joins the line before.
        joined = re.sub(rf"(?<=\S)\n *(?=<!-- ({'|'.join(INLINE)}):)", " ", old)
        if (new := PART.sub(renewed, joined)) != old:
            if "--check" in sys.argv:
                faults.append(f"{page.name} is out of date: run scripts/update_docs.py")
            else:
                write_text(page, new)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
