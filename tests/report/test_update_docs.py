"""The generated parts of the docs."""

import importlib.util
import sys

import pytest

from neuraltd.records import read_json, write_json

PAGE = """It is
<!-- value: race.wins | reversed --><!-- end -->, so it <!-- verdict: race.wins -->old<!-- end -->.
Best: <!-- lowest: race.depends | γ = 0.9 --><!-- end -->.

<!-- generated: verdicts -->
<!-- end -->
<!-- generated: claims race -->
<!-- end -->
"""


@pytest.fixture
def update(root, reports, tmp_path, monkeypatch):
    """Run the script on a README, against the small report's records."""
    spec = importlib.util.spec_from_file_location("update_docs", root / "scripts/update_docs.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    script.ROOT = tmp_path
    records = {name: read_json(reports / f"{name}.json") for name in ("claims", "summaries")}
    write_json(tmp_path / "reports/expected.json", records | {"settings": {"race": {}}})

    def run(page, *arguments):
        (readme := tmp_path / "README.md").write_text(page, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["update_docs.py", *arguments])
        with pytest.raises(SystemExit) as ending:
            script.main()
        return readme.read_text(encoding="utf-8"), ending.value.code

    return run


def test_results_are_filled_in_and_then_stay(update):
    page, fault = update(PAGE)
    assert fault is None
    assert page.startswith("It is <!--")
    assert " times higher<!-- end -->, so it <!-- verdict: race.wins -->replicates<!--" in page
    assert "not clearly ahead of α = " in page
    assert "**Lee & Anderson (2014).** Of 4 claims, 1 replicates" in page
    assert "| depends on an unstated choice (tuned) | Holds with γ = 0.9; fails with" in page
    assert update(page, "--check") == (page, None)
    edited = page.replace("1 replicates", "2 replicate")
    assert update(edited, "--check") == (
        edited,
        "README.md is out of date: run scripts/update_docs.py",
    )


@pytest.mark.parametrize("part", ["value: race.win", "value: race.wins | x", "generated: claims x"])
def test_a_misspelt_request_is_named(update, part):
    assert part in update(f"A <!-- {part} --><!-- end -->")[1]
