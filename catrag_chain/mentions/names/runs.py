"""Stretches of capitalised words that might be a name, with titles and roles cut off."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, is_person_noun
from catrag_chain.mentions.names.kinds import Kind, is_english, is_surname, is_title_word, kind_of
from catrag_chain.mentions.words import HYPHENS, JOINERS, SPACES, Words

_RUN_WORDS = 8
_SHOUT_REACH = 3
_NAMES_TOO = frozenset({"A", "AN", "DO", "HE", "MAY", "WILL"})
_QUESTION = re.compile(r"[^.!?\n]{0,200}\?")


def name_runs(words: Words) -> Iterator[tuple[int, int]]:
    """The first and last word of each stretch."""
    last = -1
    for first, written in enumerate(words.written):
        if first > last and not written.islower() and _is_capitalised(written):
            last = first
            while (
                last - first < _RUN_WORDS
                and not _ends_role(words, first, last)
                and (step := _step(words, last))
            ):
                last += step
            yield from _trimmed(words, first, last)


def is_titled(words: Words, first: int) -> bool:
    """Whether a title stands just before a word."""
    if first == 0 or words.gaps[first].removeprefix(".") not in SPACES:
        return False
    title = words.written[first - 1]
    ends_sentence = words.gaps[first] not in SPACES and (len(title) > 4 or title in ("Sir", "Aunt", "Miss"))
    return is_title_word(title.lower()) and title[0].isupper() and title != "MS" and not ends_sentence


def is_shouted(words: Words, index: int) -> bool:
    """Whether a word stands in a sentence typed in capitals, where they say nothing about it."""
    near = words.written[max(0, index - _SHOUT_REACH) : index + _SHOUT_REACH + 1]
    return " ".join(near).isupper() and any(
        word.lower() in cues("function_words") and word not in _NAMES_TOO for word in near
    )


def _is_capitalised(written: str) -> bool:
    """Scripts without capitals count, so that a cue can mark a name written in one."""
    first = written[0]
    if written.isupper() and written.lower() in cues("function_words") and written not in _NAMES_TOO:
        return False
    return first.isalpha() and (not first.islower() or written[1:3].lstrip("'’").istitle())


def _is_role(words: Words, index: int) -> bool:
    word = words.folded[index]
    return is_title_word(word) or (word in cues("person_nouns") and not is_surname(word))


def _ends_role(words: Words, first: int, last: int) -> bool:
    """In "Microsoft CEO Satya Nadella" the name starts afresh."""
    return last > first and _is_role(words, last) and words.folded[first] not in given_names()


def _step(words: Words, last: int) -> int:
    """How many more words belong to the stretch: "Ji-woo", "J. Smith", "Ana de la Cruz"."""
    for index in range(last + 1, min(last + 4, len(words.written))):
        gap, word = words.gaps[index], words.folded[index]
        after_initial = len(words.written[index - 1]) == 1 and (
            len(word) == 1 or word not in cues("function_words")
        )
        if not (gap in JOINERS or gap == "_" or (after_initial and gap in (".", ". "))):
            break
        if _is_shouted_word(words, index):
            break
        is_syllable = gap in HYPHENS and word.isalpha() and (len(word) < 4 or not is_english(word))
        if _is_capitalised(words.written[index]) or (
            is_syllable and kind_of(words.written[last]) is not Kind.WORD
        ):
            return index - last
        if word not in cues("particles") and (words.folded[index - 1], word) != ("mac", "an"):
            break
    return 0


def _is_shouted_word(words: Words, index: int) -> bool:
    """In "KOFI DEFAULTED ON A LOAN" the verb is no surname."""
    written, word = words.written[index], words.folded[index]
    if len(written) == 1 or not written.isupper() or kind_of(written) is not Kind.WORD:
        return False
    is_part = any(word in cues(listed) for listed in ("particles", "emblems", "thing_heads"))
    return not is_part and word not in descriptors() and is_shouted(words, index)


def _trimmed(words: Words, first: int, last: int) -> Iterator[tuple[int, int]]:
    while first <= last and _leads_in(words, first, last):
        first += 1
    while last > first and words.folded[last] in cues("after_names"):
        last -= 1
    if first <= last:
        yield first, last


def _leads_in(words: Words, index: int, last: int) -> bool:
    """Whether a word is a title, a role or a sentence's opening, and no part of the name after it."""
    word = words.folded[index]
    if is_title_word(word) or word in cues("introductions"):
        return index < last or not is_titled(words, index)
    if is_titled(words, index) or word in cues("thing_heads") or words.gaps[index + 1] in HYPHENS:
        return False
    if word in cues("function_words") and words.opens_sentence(index):
        return not _opens_name(words, index, last)
    if kind_of(words.written[index]) is not Kind.WORD or len(word) == 1 or not word.isascii():
        return False
    if word in cues("particles") or (index < last and words.folded[index + 1] in cues("emblems")):
        return False
    is_heading = words.written[index].isupper() or last - index > 1
    return is_heading or is_person_noun(word) or word in descriptors() or words.opens_sentence(index)


def _opens_name(words: Words, index: int, last: int) -> bool:
    """Tell "Will Smith applied" and "He Jiankui" from "Will Maria apply?"."""
    word = words.folded[index]
    if word in ("will", "may", "he", "do") and index < last:
        return not _QUESTION.match(words.text, words.end(last)) or words.after(last) in ("is", "was", "has")
    return word in ("will", "may") or (word == "a" and words.gaps[index + 1] in (".", ". "))
