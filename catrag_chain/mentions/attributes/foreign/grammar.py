"""The descriptors and small words of German and Spanish, each in all of its inflected forms."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from catrag_chain.mentions.lexicon import entries, table


class Descriptor(NamedTuple):
    """What a phrase says of a person.

    Attributes:
        form: "adjective", "noun" or "condition".
    """

    attribute: str
    form: str
    group: str = ""
    neutral: str = ""


class Grammar:
    """One language's table."""

    def __init__(self, language: str) -> None:
        source = table(f"descriptors_{language}")

        def listed(name: str) -> frozenset[str]:
            return frozenset(entries(source[name]))

        adjective, noun = source["adjective_endings"], source["noun_endings"]
        self.adjectives_follow: bool = source["adjectives_follow"]
        self.from_word: str = source["from"]
        self.titles: dict[str, str] = source["titles"]
        self.copulas, self.having, self.first_person = map(listed, ("copulas", "having", "first_person"))
        self.pronouns, self.thing_pronouns = listed("pronouns"), listed("thing_pronouns")
        self.determiners, self.indefinite, self.general = map(
            listed, ("determiners", "indefinite", "general")
        )
        self.fillers, self.conjunctions = listed("fillers"), listed("conjunctions")
        self.born, self.origins, self.countries = map(listed, ("born", "origins", "countries"))
        self.before_age, self.durations = listed("before_age"), listed("durations")
        self.age, self.bare_age = (re.compile(source[name], re.IGNORECASE) for name in ("age", "bare_age"))
        self.modifiers = _inflected(listed("modifiers"), adjective)
        self.gendered = {word: Descriptor("gender", "noun", *row) for word, row in source["gendered"].items()}
        self.descriptors = {
            phrase: Descriptor(attribute, form)
            for form, endings in (("adjective", adjective), ("noun", noun), ("condition", [""]))
            for attribute, phrases in source[f"{form}s"].items()
            for phrase in _inflected(entries(phrases), endings)
        }
        self.openers = frozenset(phrase.partition(" ")[0] for phrase in (*self.descriptors, *self.gendered))
        self._people = _inflected(listed("people"), ("", noun[-1])) | self.gendered.keys()
        self._people_endings = tuple(entries(source["people_endings"]))

    def is_person_noun(self, word: str) -> bool:
        """Whether a folded word is a noun for one person, or for what only people have, such as descent."""
        is_described = word in self.descriptors and self.descriptors[word].form == "noun"
        return word in self._people or is_described or word.endswith(self._people_endings)


def _inflected(stems: Iterable[str], endings: Iterable[str]) -> set[str]:
    """A feminine ending takes the place of a last "e" or "o": "Türkin", "rumana"."""
    return {
        (stem[:-1] if ending in ("a", "in") and stem[-1] in "eo" else stem) + ending
        for ending in endings
        for stem in stems
    }
