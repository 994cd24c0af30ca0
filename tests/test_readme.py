import re
from pathlib import Path

from tests.conftest import T5

ROOT = Path(__file__).parent.parent


def test_the_snippets_run_and_print_what_they_say(capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL))
    exec(code.replace("google/flan-t5-large", T5), {})
    promised, printed = (
        re.findall(r"^# prints: (.+)", code, re.MULTILINE),
        capsys.readouterr().out.splitlines(),
    )
    assert len(printed) == len(promised) == 7
    # The smallest model stands in, and it may abstain where the README's model reads the answer.
    assert printed.pop(5) in (promised.pop(5), "Cannot tell")
    assert printed == promised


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
