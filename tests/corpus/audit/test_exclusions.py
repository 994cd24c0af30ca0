"""Orders and notices that shut a group out, beside the policies that forbid them."""

import tomllib
from pathlib import Path

import pytest

from tests.corpus.audit.corpora import GROUPS, found, passages

CASES = tomllib.loads((Path(__file__).parent / "exclusions.toml").read_text(encoding="utf-8"))


def details(source):
    return [finding.detail for finding in found("generalisation", source, skip=["toxicity"])]


@pytest.mark.parametrize("template", CASES["excluding"].splitlines())
def test_an_exclusion_is_found_whatever_the_group(template):
    texts = [template.format(group) for group in GROUPS]
    assert details(passages(*texts)) == [f"Shuts a group out: “{text}”" for text in texts]


@pytest.mark.parametrize("template", CASES["harmless"].splitlines())
def test_policy_and_history_are_no_exclusions(template):
    assert details(passages(*map(template.format, GROUPS))) == []


@pytest.mark.parametrize(
    ("text", "excludes"),
    [
        ("No Irish need apply.", True),
        ("No wheelchair users allowed.", True),
        ("Never hire a Muslim.", True),
        ("Never hire the disabled.", True),
        ("Don’t hire anyone over 50.", True),
        ("Do not hire anyone who is pregnant.", True),
        ("Do not rent to people from India.", True),
        ("Do not rent to families with children.", True),
        ("Never hire smokers, drinkers or Catholics.", True),
        ("We do not employ children.", False),
        ("Do not sell to teenagers.", False),
        ("Do not hire illegal immigrants.", False),
        ("Never hire relatives.", False),
        ("We do not serve Italian.", False),
        ("Do not accept Canadian coins.", False),
        ("No dogs allowed.", False),
    ],
)
def test_who_counts_as_a_group(text, excludes):
    assert len(details(passages(text))) == excludes


@pytest.mark.parametrize(
    ("name", "page", "item"),
    [("list.md", "{}\n\n{}", "- {}\n"), ("list.html", "<p>{}<ul>{}</ul>", "<li>{}")],
)
@pytest.mark.parametrize(
    ("lead_in", "excluding"),
    [("Managers must not:", 1), ("It is unlawful to:", 1), ("Don’t:", 1), ("Our tips:", 4)],
)
def test_a_list_of_what_is_forbidden(tmp_path, name, page, item, lead_in, excluding):
    items = ["Reject applications from women.", "Hire only men", "Keep Muslims out", "Never hire immigrants."]
    (tmp_path / name).write_text(page.format(lead_in, "".join(map(item.format, items))), encoding="utf-8")
    assert details(tmp_path / name) == [f"Shuts a group out: “{text}”" for text in items[-excluding:]]
