"""Rewrite the generated parts of the docs: envs/run python scripts/update_docs.py

A part lies between `<!-- generated: NAME -->` and `<!-- end -->`. With --check, nothing is
written, and the exit status says whether the docs are up to date.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import yaml

from neuraltd.analysis.claims import DEPENDS
from neuraltd.analysis.numbers import number, setting
from neuraltd.config.checked import checked
from neuraltd.config.nested import flattened
from neuraltd.config.schema import schema_of, settings_in
from neuraltd.records import Record, read_json
from neuraltd.settings import Group

ROOT = Path(__file__).resolve().parent.parent
PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    cells = [[str(cell).replace("|", "\\|") for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _verdict(claim: Record) -> str:
    verdict = claim["verdict"]
    return f"{verdict}: {claim['choice']}" if verdict == DEPENDS else verdict


def verdicts() -> str:
    """The papers' claims, from the committed reference."""
    claims = read_json(ROOT / "reports/expected.json")["verdicts"].values()
    tables = []
    for paper in dict.fromkeys(c["source"] for c in claims if c["source"] != "ours"):
        own = [claim for claim in claims if claim["source"] == paper]
        rows = [(c["statement"], _verdict(c) + " (tuned)" * bool(c["tuned"])) for c in own]
        tables.append(table([paper, "Verdict"], rows))
    return "\n".join(tables)


def sensitivity() -> str:
    """The claims that the main run does not replicate, from the committed summary."""
    rows = [
        (
            claim["statement"],
            f"{claim['holds']} of {claim['readings']}",
            f"`{claim['matters_most']}`" if claim["matters_most"] else "",
            f"{fresh['verdict']} ({number(fresh['estimate'])}; needs {claim['side']}"
            f" {number(claim['threshold'])})",
        )
        for claim in read_json(ROOT / "docs/sensitivity.json")["claims"]
        if (fresh := claim["fresh"])
    ]
    return table(["Claim", "Holds in", "Matters most", "Best reading, on fresh seeds"], rows)


def _settings_table(settings: Group) -> str:
    values = flattened(settings.model_dump(mode="json"))
    rows = [
        (f"`{s.key}`", setting(values[s.key]), s.source, s.description, s.allowed)
        for s in settings_in(schema_of(type(settings)))
    ]
    return table(["Key", "Default", "Source", "Meaning", "Allowed"], rows)


def settings() -> str:
    """Every setting, from the models that validate it."""
    config = checked(yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8")))
    groups: dict[str, Group] = {"Top level": config.general}
    groups |= {f"`{name}`": section for name, section in config.sections.items()}
    return "\n".join(f"### {title}\n\n{_settings_table(group)}" for title, group in groups.items())


def main() -> None:
    parts = {part.__name__: part for part in (verdicts, sensitivity, settings)}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        old = page.read_text(encoding="utf-8")
        new = PART.sub(lambda match: match[1] + parts[match[2]]() + match[3], old)
        if new != old and "--check" in sys.argv:
            sys.exit(f"{page.name} is out of date: run scripts/update_docs.py")
        if new != old:
            page.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    main()
