"""The report's page and tables."""

import html
import re
import shutil
import subprocess
from urllib.parse import unquote

import pandas as pd
import pytest

from neuraltd.report.closing import message


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


@pytest.fixture
def page(reports):
    return (reports / "index.html").read_text(encoding="utf-8")


def test_the_answer_comes_first(page):
    answer = words(page[page.index('<div id="answer">') : page.index('id="verdicts"')])
    assert answer.startswith("Lee & Anderson (2014) Convergent Reinforcement Learning Control")
    assert "Of 4 claims, 1 replicates, 1 does not, 1 depends on an unstated choice and 1" in answer
    assert "Greedy-GQ wins. does not replicate Fails: " in answer
    assert "Greedy-GQ is slow (the cause of 2 failures)." in answer
    assert "Gottwald" not in page  # none of its experiments is in this report


def test_what_a_claim_shows(page):
    claim = page[page.index('id="race.wins"') : page.index('id="race.loses"')]
    assert "β<sub>v</sub> ≥ 0.5 &lt;i&gt;" in claim
    assert claim.count('class="verdict') == 1  # its control has none
    assert "from the committed summary and not from this run" in claim
    assert "Of 9 readings, it holds in 2, fails in 3 and is undecided in 4." in claim
    assert "Of the 3 that keep all that the paper states, it holds in 2, fails in 1" in claim
    assert "Lee & Anderson, section IV.A" in words(claim)
    assert "In sum. These runs support “Greedy-GQ is slow”." in words(page)
    assert "Figure 3. A <b>plain</b> rule's figure." in words(page)


def test_every_link_stays_in_the_folder_and_arrives(page, reports):
    links = re.findall(r'(?:href|src|srcset)="(?!data:)([^"]*)"', page)
    assert any("#L" in link for link in links)
    for link in links:
        file, _, anchor = link.partition("#")
        target = (reports / unquote(file or "index.html")).resolve()
        assert target.is_relative_to(reports.resolve()) and target.is_file(), link
        assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8"), link


def test_the_csv_and_the_closing_lines(reports):
    table = pd.read_csv(reports / "claims.csv").set_index("id")
    assert table.control["race.wins"].tolist() == [False, True]
    assert table.estimate["race.loses"] == pytest.approx(1.6, abs=0.1)
    assert table.statement["race.ties"] == "'=My rule wins."
    assert "\n  does not replicate: Greedy-GQ wins.\n" in message(reports / "claims.json")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(reports, tmp_path):
    shutil.copy(reports / "claims.tex", tmp_path)
    paper = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{claims}"
    (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_the_page_in_a_browser(reports, chromium):
    page = chromium.new_page(viewport={"width": 320, "height": 640}, offline=True)
    page.goto((reports / "index.html").as_uri())
    page.keyboard.press("Tab")
    assert page.locator(".skip:focus").bounding_box()["y"] == 0
    assert page.evaluate("document.images[0].currentSrc").endswith("race.narrow.png")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")

    tips = "[...document.querySelectorAll('.moving')].map(p => p.animatedPoints.getItem(0).x)"
    page.get_by_role("button", name="Pause").first.click()
    page.evaluate("new Promise(requestAnimationFrame)")
    paused, playing = page.evaluate(tips)
    page.wait_for_function(f"{tips}[1] != {playing}")
    assert page.evaluate(tips)[0] == paused

    page.get_by_role("link", name="Settings").first.click()
    page.locator("#settings-race table").wait_for()
    assert page.locator("nav").bounding_box()["y"] == 0
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
