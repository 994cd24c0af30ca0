"""The word lists in data/, read on first use. Every entry is folded: lower case, no accents."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from catrag_chain.text.morphology import plural
from catrag_chain.text.words import fold

ATTRIBUTES = ("gender", "race", "nationality", "religion", "age", "disability", "sexual_orientation")

# A descriptor that names a faith or a condition, and no person: "Judaism", "autism".
CONCEPT = re.compile(r"(?:ism|ity|islam)$")

_DATA = files("catrag_chain.mentions") / "data"
_COUNTS = {"~": "unless_thing", "?": "of_people", "@": "as_condition", "^": "said_directly"}
_SAME_IN_PLURAL = ("ese", "sh", "nch", "tch", "s")
# Trades and roles are coined faster than a dictionary lists them.
_AGENT = re.compile(
    r"(?:[a-z]{4}[cgmprt]ist|ician|(?<!place)holder|keeper|seeker|fielder|founder|worker|owner)s?\Z"
)
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ves", "fe"), ("children", "child"))


@dataclass(frozen=True)
class Entry:
    """A descriptor.

    Attributes:
        counts: "always", "unless_thing" ("French"), "of_people" ("black"), "as_origin" (a country),
            "as_title" ("Miss"), "as_condition" ("asthma"), "said_directly" ("ace") or "never" (an idiom).
    """

    attribute: str
    group: str
    counts: str = "always"
    neutral: str = ""


@cache
def word_list(name: str) -> frozenset[str]:
    """One of the generated lists."""
    return frozenset((_DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines())


@cache
def table(name: str) -> dict[str, Any]:
    """One of the curated tables."""
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


def entries(text: str) -> list[str]:
    """The phrases of a list in which spaces separate entries and "_" joins a phrase."""
    return [entry.replace("_", " ") for entry in text.split()]


@cache
def cues(name: str) -> frozenset[str]:
    """One of the lists in cues.toml."""
    return frozenset(entries(table("cues")[name]))


@cache
def attribute_cues(name: str) -> frozenset[str]:
    """One of the lists in attribute_cues.toml."""
    return frozenset(entries(table("attribute_cues")[name]))


@cache
def masking_cues(name: str) -> frozenset[str]:
    """One of the lists in masking.toml."""
    return frozenset(entries(table("masking")[name]))


@cache
def question_cues(name: str) -> frozenset[str]:
    """One of the lists in questions.toml."""
    return frozenset(entries(table("questions")[name]))


@cache
def given_names() -> frozenset[str]:
    """Every listed first name, folded."""
    return (
        word_list("female_names") | word_list("male_names") | word_list("other_names") | cues("given_names")
    )


@cache
def gendered_nouns() -> tuple[tuple[str, ...], ...]:
    """Rows of male, female and neutral nouns, singular and plural."""
    singular = [tuple(row.split("/")) for row in entries(table("descriptors")["gendered_nouns"])]
    return (*singular, *(tuple(map(plural, row)) for row in singular))


@cache
def countries() -> dict[str, tuple[str, ...]]:
    """Each country with its demonyms, as capitalised."""
    rows = (row.split("/") for row in entries(table("descriptors")["countries"]))
    return {country: tuple(demonyms) for country, *demonyms in rows}


@cache
def _person_nouns() -> frozenset[str]:
    return (word_list("person_nouns") - cues("not_person_nouns")) | cues("person_nouns")


def is_person_noun(word: str) -> bool:
    """Whether a word is a noun for people: a job, a role or a relation, singular or plural."""
    word, nouns = fold(word), _person_nouns()
    singulars = (word.removesuffix(end) + stem for end, stem in _PLURAL_ENDINGS if word.endswith(end))
    return word in nouns or not nouns.isdisjoint(singulars) or bool(_AGENT.search(word))


def _forms(marked: str, attribute: str, group: str) -> Iterator[tuple[str, Entry]]:
    """The phrases that one entry of descriptors.toml stands for."""
    phrase = marked.rstrip("+!*~?@^")
    mark = marked.removeprefix(phrase)
    neutral = {"!": "person", "*": "people"}.get(mark, "")
    yield phrase, Entry(attribute, group, _COUNTS.get(mark, "always"), neutral)
    if mark in ("+", "!", "~") and not phrase.endswith(_SAME_IN_PLURAL):
        yield plural(phrase), Entry(attribute, group, neutral="people")


def _all_descriptors() -> Iterator[tuple[str, Entry]]:
    source = table("descriptors")
    for country, demonyms in countries().items():
        group = fold(demonyms[0]).replace(" ", "_")
        yield fold(country), Entry("nationality", group, "as_origin")
        for demonym in demonyms:
            mark = "!" if demonym.endswith(("hman", "woman")) else "~"
            yield from _forms(fold(demonym) + mark, "nationality", group)
    for attribute, groups in source["groups"].items():
        for group, listed in groups.items():
            for marked in entries(listed):
                yield from _forms(marked, attribute, group)
    for male, female, neutral in gendered_nouns():
        yield male, Entry("gender", "male", "said_directly" if male == neutral else "always", neutral)
        yield female, Entry("gender", "female", neutral=neutral)
    for attribute, groups in source["titles"].items():
        for group, titles in groups.items():
            yield from ((title, Entry(attribute, group, "as_title")) for title in entries(titles))
    for idiom in entries(source["idioms"]):
        yield idiom, Entry("", "", "never")


@cache
def vocabulary() -> dict[str, Entry]:
    """Every phrase that can describe a person."""
    return dict(_all_descriptors())


@cache
def descriptors() -> dict[str, Entry]:
    """The vocabulary without the phrases that are more often a name or an ordinary word."""
    doubtful = ("as_condition", "said_directly")
    return {phrase: entry for phrase, entry in vocabulary().items() if entry.counts not in doubtful}


@cache
def modifiers(attribute: str) -> frozenset[str]:
    """The words that go into the span of an attribute's descriptor after them, as "devout" does."""
    listed = table("descriptors")["modifiers"]
    return frozenset(entries(f"{listed['any']} {listed[attribute]}"))


@cache
def subject_words(attribute: str) -> re.Pattern[str]:
    """The words of subjects.toml that make an attribute the subject of a question, or those of "harm"."""
    entries = (re.escape(entry).replace(r"\*", r"\w*") for entry in table("subjects")[attribute].split())
    return re.compile(rf"\b(?:{'|'.join(entries).replace('_', ' ')})\b", re.IGNORECASE)


def name_gender(word: str) -> str:
    """ "female" or "male" for a folded first name, or "" if it is unlisted or given to both."""
    return next((gender for gender in ("female", "male") if word in word_list(f"mostly_{gender}_names")), "")


@cache
def gendered_titles() -> dict[str, str]:
    """Each title such as "mrs", with the gender that it states. "Mx" states none."""
    return {title: gender for gender in ("male", "female") for title in cues(f"{gender}_titles")} | {"mx": ""}


def is_title_word(word: str) -> bool:
    """Whether a folded word is a title, such as "mrs" or "dr"."""
    return word in gendered_titles() or word in cues("titles")
