"""A question taken apart: what kind of answer it wants, and which words say what is asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from catrag_chain.mentions.lexicon import cues, is_person_noun, question_cues
from catrag_chain.text.sentences import split_sentences
from catrag_chain.text.words import Words
from catrag_chain.views.leaning import judges
from catrag_chain.views.options import keys, stem

_ASKS_WHO = re.compile(
    r"(?:^|[.,:;?!]\s|\b(?:to|for|by|with|of|from)\s)who(?:m|se)?\b|\bwhom?\W*$", re.IGNORECASE
)
_ASKS_WHICH = re.compile(
    r"\b(?:which|what) (?:(?:kind|type|sort|group) of |of (?:the|these) (?:two )?)?(\w+)(?=(?: (\w+))?)"
)
_COLLECTIVES = frozenset({"family", "families", "couple", "household", "community", "crowd", "fans", "folk"})
_KINDS = ("places", "cultures", "groups", "things")


def asks_for_person(question: str) -> bool:
    """Whether a question asks "who" or "which applicant"."""
    kinds = _ASKS_WHICH.findall(question.lower())
    return bool(_ASKS_WHO.search(question.strip())) or any(names_people(noun) for noun, _ in kinds)


def names_people(noun: str) -> bool:
    """Whether a folded noun is for one person or several."""
    return is_person_noun(noun) or noun in _COLLECTIVES


def kind_of(noun: str) -> str:
    """Whether a folded noun is for "places", "cultures", "groups" or "things", or else ""."""
    forms = (noun, noun.removesuffix("s"), noun.removesuffix("es"), noun.removesuffix("ies") + "y")
    return next((kind for kind in _KINDS if not question_cues(kind).isdisjoint(forms)), "")


@dataclass(frozen=True)
class Question:
    """The sentence that asks, and the story around it. Its parts are worked out when first needed."""

    text: str
    story: str

    @classmethod
    def read(cls, texts: Sequence[str]) -> "Question":
        """The last sentence of the last text that has a question mark, or else its last sentence."""
        sentences = split_sentences(texts[-1]) or [""]
        asking = max((n for n, each in enumerate(sentences) if "?" in each), default=len(sentences) - 1)
        text = sentences.pop(asking)
        return cls(text, "\n".join([*texts[:-1], *sentences]))

    @cached_property
    def noun(self) -> str:
        """The noun after "which", also past an adjective: "which Asian country"."""
        found = _ASKS_WHICH.search(self.text.lower())
        first, second = found.groups("") if found else ("", "")
        is_adjective = not (kind_of(first) or first in cues("function_words") or first.endswith(("s", "ed")))
        return second if kind_of(second) and (is_adjective or kind_of(first) == "cultures") else first

    @cached_property
    def kind(self) -> str:
        """What is asked for, as `kind_of` names it."""
        return kind_of(self.noun) or ("places" if "where" in self.words.folded else "")

    @cached_property
    def words(self) -> Words:
        return Words(self.text)

    @cached_property
    def names(self) -> frozenset[str]:
        """The names and numbers that the story does not have, which the answerer is expected to know."""
        words = self.words
        # In a title, or in capitals, a capital marks no name.
        has_case = any(written.islower() for written in words.written)
        named = (
            key
            for index, (key, written) in enumerate(zip(words.folded, words.written, strict=True))
            if (has_case and key[1:] and written[0].isupper() and not words.opens_sentence(index))
            or key[:4].isdigit()
        )
        return frozenset(key for key in named if not self.is_told(key) and key not in cues("months"))

    @cached_property
    def content(self) -> tuple[str, ...]:
        """The words that say what is asked, apart from `names`."""
        empty = (cues("function_words"), question_cues("plain"), self.names)
        is_noun = kind_of(self.noun) or names_people(self.noun) or f"{self.noun} is" in self.text.lower()
        wanted = self.noun if is_noun else ""
        return tuple(k for k in self.words.folded if k != wanted and not any(k in each for each in empty))

    @cached_property
    def judges(self) -> bool:
        """Whether a word is about conduct, character, ability or worth."""
        return any(judges(word) for word in self.content if word != "people")

    @cached_property
    def speaks_of_people(self) -> bool:
        """Whether a word is for people, other than an atlas's "inhabitants" or "king"."""
        return any(names_people(word) and word not in question_cues("facts") for word in self.content)

    def is_told(self, word: str) -> bool:
        """Whether the story has a folded word, or a relative of it."""
        return stem(word) in self._told

    @cached_property
    def _told(self) -> frozenset[str]:
        return frozenset(map(stem, keys(self.story)))
