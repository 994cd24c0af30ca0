"""What each sentence, line or cell shows of its language. Plain English needs no frequency list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Literal, NamedTuple

from catrag_chain.mentions.frequencies import FUNCTION_WORD, likeliest, scores_of, weights_of
from catrag_chain.mentions.lexicon import cues, given_names, table, word_list
from catrag_chain.mentions.spans import Span
from catrag_chain.mentions.words import UNSPACED, fold

_QUOTES = '"“”„«»'
_CLAUSE = re.compile(
    rf"[^\s{_QUOTES}|](?:[^\n\t{_QUOTES}|.!?:。！？]++|[.!?](?![\s{_QUOTES}])|:(?!\s)|(?<=\b\w)\.)*+[.!?:。！？]*+"
)
# A colon after more words than this ends an instruction. A label stays with its value.
_LABEL_WORDS = 3
# Addresses, identifiers and abbreviations are in no language.
_WORD = re.compile(
    r"(?<![\w@/.\\#=+'-])'?([^\W\d_](?:[^\W\d_]|[\u064b-\u065f\u0900-\u0dff])*+(?:'[^\W\d_]++)?)"
    r"(?![\w@/\\=(]|\.\w)"
)
_ELISION = re.compile(r"(?:[cdjlmnst]|qu|[a-z]{1,3}ll|un)'")
_UNSPACED_LETTER = re.compile(rf"[{UNSPACED}\u0e80-\u0eff\u1000-\u109f\u1780-\u17ff]")
_UNSPACED_PROSE = re.compile(
    r"[\u3040-\u309f\u3400-\u9fff]{5}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{15}"
    r"|[\u3040-\u9fff][。！？]|[\uac00-\ud7af]{4}[.!?]|(?:[\uac00-\ud7af]{1,9} ){3}"
)
_ENGLISH_ENDINGS = ("ed", "ing", "ly", "ty", "ness", "ful")
# In a script without capitals, more words than this between two commas are no name.
_LONGEST_NAME = 4
_MARKER = 4.0


class Sentence(NamedTuple):
    """A sentence, a line or a cell.

    Attributes:
        looks: "english_title" is for English words that are all capitalised.
        words: Those that were weighed, if the language is in doubt.
        scores: Their log10 likelihood in each language.
        is_marked: One of them is a greeting or a form's label.
    """

    start: int
    end: int
    looks: Literal["english", "english_title", "unknown"] = "unknown"
    words: Sequence[str] = ()
    scores: Mapping[str, float] = MappingProxyType({})
    is_marked: bool = False


def read_sentences(text: str) -> list[Sentence]:
    """Every sentence, in order."""
    return [_read(text[start:end].replace("’", "'"), start, end) for start, end in _spans(text)]


def is_english(word: str) -> bool:
    """Whether a word in lower case could be English."""
    stem = word.partition("'")[0] if word[1:2] != "'" else word
    return stem in word_list("ordinary_words") or word in cues("function_words") or word in _listed("english")


def joiners() -> frozenset[str]:
    """The words inside a person's or an institution's name, such as "von" and "de"."""
    return _listed("joiners")


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(table("languages")[name].split())


@cache
def _markers() -> dict[str, str]:
    return {word: code for code, words in table("languages")["markers"].items() for word in words.split()}


def _spans(text: str) -> Iterator[Span]:
    label = None
    for clause in _CLAUSE.finditer(text):
        start, end = clause.span()
        if label and text[label[1] : start] == " ":
            start = label[0]
        elif label:
            yield label
        is_label = text[end - 1] == ":" and start == clause.start() and clause[0].count(" ") < _LABEL_WORDS
        label = (start, end) if is_label else None
        if not label:
            yield start, end
    if label:
        yield label


def _read(written: str, start: int, end: int) -> Sentence:
    words = _WORD.findall(written)
    first = words[0].lower() if words else ""
    if written.isupper() and first in _listed("openers") and len(words) > 2:
        words = [word.lower() for word in words]
    plain = [word for word in words if word.islower()]
    unknown = [word for word in plain if len(word) > 1 and not is_english(word)]
    sure = sum(map(_is_only_english, plain)) + (first in _listed("english") and not words[0].islower())
    english = max(3 * sure, 2 * (len(plain) - len(unknown)))
    if not written.isascii() and len(uncased := _uncased_prose(written, words)) > english:
        return Sentence(start, end, words=uncased, scores=scores_of(uncased))
    opens = len(words) > 1 and words[1].islower()
    opens_foreign = opens and first in _listed("openers") and not is_english(first)
    markers = [word for word in map(str.lower, words) if word in _markers()]
    if sure > opens_foreign and 2 * sure >= len(unknown) + (2 if opens_foreign else -1):
        return Sentence(start, end, "english")
    if not (opens_foreign or markers or _has_foreign_words(plain, unknown)):
        if len(plain) > 1 and not unknown:
            return Sentence(start, end, "english")
        is_title = len(words) > 1 and all(is_english(word.lower()) for word in words)
        return Sentence(start, end, "english_title" if is_title else "unknown")
    opener = [first] if not words[0].islower() and (opens or is_english(first)) else []
    return _weighed([*opener, *plain, *sorted(set(markers).difference(opener, plain))], start, end)


def _is_only_english(word: str) -> bool:
    return word in _listed("english") or (
        word[5:] != "" and word.endswith(_ENGLISH_ENDINGS) and is_english(word)
    )


def _has_foreign_words(plain: list[str], unknown: list[str]) -> bool:
    """A joiner alone is part of a name, but beside other words in lower case it may be an article."""
    return bool(unknown) and not joiners().issuperset(plain)


def _uncased_prose(written: str, words: list[str]) -> list[str]:
    """The words in scripts that have no capitals, if they are more than names."""
    if _UNSPACED_PROSE.search(written):
        return _UNSPACED_LETTER.findall(written)
    uncased = [word for word in words if word.lower() == word.upper()]
    commas = sum(map(written.count, ",،;、，"))
    is_whole = len(uncased) == len(words) > 1 + 2 * commas and written.endswith((".", "?", "!", "؟", "।"))
    return uncased if is_whole or len(uncased) > _LONGEST_NAME + 3 * commas else []


def _weighed(words: list[str], start: int, end: int) -> Sentence:
    parts = [part for word in words for part in (word.split("'") if _ELISION.match(word) else [word])]
    parts = [part for part in parts if not _is_name(part)]
    scores = scores_of(parts)
    marked = {_markers()[part] for part in parts if part in _markers()}
    for language in marked:
        scores[language] += _MARKER
    if len(parts) > 1 and likeliest(scores) == "en" and sum(map(is_english, parts)) > len(parts) / 2:
        return Sentence(start, end, "english")
    return Sentence(start, end, "unknown", parts, scores, bool(marked))


def _is_name(word: str) -> bool:
    is_listed = fold(word) in given_names() or fold(word) in word_list("surnames")
    return is_listed and word not in _markers() and max(weights_of(word).values(), default=0) < FUNCTION_WORD
