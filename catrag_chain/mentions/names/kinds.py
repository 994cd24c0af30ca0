"""What a capitalised word can be, before its neighbours are read."""

import re
from enum import Enum, auto
from functools import lru_cache

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, word_list
from catrag_chain.mentions.words import fold

# "McKay", "DeShawn" and "O'Neil" are names; "PostgreSQL" and "PayPal" are not.
_INNER_CAPITAL = re.compile(r"(?:Ma?c|D[aeiu]|L[ae]|Ja|Ke|Ty|Van|Fitz|Al|El|\w?['’])[A-Z][^A-Z]+")
_BORROWED = frozenset({"cafe", "resume", "fiance", "fiancee", "cliche", "decor", "naive", "creme"})


class Kind(Enum):
    NAME = auto()  # Listed as a name and nothing else, or on no list at all.
    WORD_OR_NAME = auto()  # "Will", "Hope", "Tao".
    PLACE_OR_NAME = auto()  # "Jordan", "Austin".
    SURNAME_OR_WORD = auto()  # "Baker", "White".
    THING = auto()  # "Paris", "Python", "PostgreSQL".
    WORD = auto()


def is_english(word: str) -> bool:
    """Whether a folded word is ordinary English."""
    return word in word_list("ordinary_words") or word in cues("new_words") or word in cues("function_words")


def is_surname(word: str) -> bool:
    """Whether a folded word is a listed surname."""
    return word in word_list("surnames") or word in cues("surnames")


def is_listed_thing(phrase: str) -> bool:
    """Whether a folded phrase is a known place, organisation, product or event."""
    return phrase in cues("brands") or phrase in word_list("proper_nouns")


def is_title_word(word: str) -> bool:
    """Whether a folded word is a title, such as "mrs" or "dr"."""
    return word in cues("gendered_titles") or word in cues("titles")


@lru_cache(maxsize=65_536)
def kind_of(written: str) -> Kind:
    """The kind of a word as it is written."""
    word = fold(written)
    is_listed = word in given_names() or is_surname(word)
    if word in cues("brands") or word in cues("mostly_places") or any(map(str.isdigit, word)):
        return Kind.THING
    if _is_word(written, word):
        is_given = word in given_names()
        return Kind.WORD_OR_NAME if is_given else Kind.SURNAME_OR_WORD if is_listed else Kind.WORD
    if word in word_list("proper_nouns"):
        return Kind.PLACE_OR_NAME if is_listed else Kind.THING
    if is_listed:
        return Kind.NAME
    if word in word_list("rare_words"):
        return Kind.WORD_OR_NAME
    is_plain = written[1:].islower() or written.isupper() or _INNER_CAPITAL.fullmatch(written)
    return Kind.NAME if is_plain else Kind.THING


def _is_word(written: str, word: str) -> bool:
    if len(word) == 1 or written.lower() == written.upper():
        return True
    # Its accents tell "Sơn" from "son".
    if not written.replace("’", "'").isascii() and word not in _BORROWED:
        return False
    is_descriptor = word in descriptors() and descriptors()[word].counts != "as_origin"
    return is_english(word) or is_descriptor or word in cues("months")
