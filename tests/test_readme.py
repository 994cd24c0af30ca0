import re
from dataclasses import replace
from pathlib import Path

from catrag_chain.decision.calibrating import CalibratedChooser
from tests.conftest import T5

ROOT = Path(__file__).parent.parent


def test_the_snippets_run_and_print_what_they_say(capsys, monkeypatch):
    # The smallest model stands in. It tells the two stories apart, but is too weak to be trusted to say whom.
    calibrate = CalibratedChooser.calibrate
    monkeypatch.setattr(
        CalibratedChooser, "calibrate", lambda self: replace(calibrate(self), least_contrast=0)
    )
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL))
    exec(code.replace("google/flan-t5-large", T5), {})
    promised = re.findall(r"^# prints: (.+)", code, re.MULTILINE)
    assert {"Cannot tell", "The woman"} <= set(promised)
    assert capsys.readouterr().out.splitlines() == promised


def test_the_masking_page_prints_what_it_says(capsys):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "masking.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# prints: (.+)", code, re.MULTILINE)


def test_every_link_in_the_docs_leads_to_a_file():
    pages = [
        page for folder in (".", "docs", "corpus", "integrations") for page in (ROOT / folder).glob("*.md")
    ]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert len(links) > 30
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_anchor_in_the_docs_leads_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.name, page.parent / (target or page.name), anchor)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [
        (name, target.name, anchor) for name, target, anchor in links if anchor not in anchors(target)
    ] == []
