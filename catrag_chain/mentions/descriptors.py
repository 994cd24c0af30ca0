"""Words for groups, found where they describe people: "a black nurse" but not "black coffee"."""

from collections.abc import Iterator
from functools import cache

from catrag_chain.mentions.lexicon import Entry, cues, descriptors, given_names, is_person_noun, word_list
from catrag_chain.mentions.words import Mention, Words

_MODIFIERS = 3
_LOOK_BACK = 6
_ORIGIN_VERBS = frozenset(
    {"come", "comes", "came", "hail", "hails", "originally", "moved", "emigrated", "immigrated", "fled"}
)
_ORIGIN_PHRASES = frozenset({"born in", "raised in", "up in", "citizen of", "national of", "native of"})
_CONJUNCTIONS = frozenset({"and", "or", "but"})


@cache
def _longest_by_first_word() -> dict[str, int]:
    lengths = sorted((len(parts), parts[0]) for parts in map(str.split, descriptors()))
    return {first: length for length, first in lengths}


def find_descriptors(words: Words) -> Iterator[Mention]:
    """Every descriptor of people, the longest phrase first where several start at one word."""
    openers, free = _longest_by_first_word(), 0
    counted: set[int] = set()
    for first, word in enumerate(words.folded):
        if word not in openers or first < free or not (found := _longest_entry(words, first)):
            continue
        last, entry = found
        free = last + 1
        if _counts(entry, words, first, last, counted):
            counted.update(range(first, free))
            if entry.counts == "as_origin" and words.before(first) == "the":
                first -= 1
            yield Mention(*words.span(first, last), entry.attribute, entry.group, "descriptor", entry.neutral)


def _longest_entry(words: Words, first: int) -> tuple[int, Entry] | None:
    stop = min(first + _longest_by_first_word().get(words.folded[first], 0), len(words.folded))
    for end in range(stop, first, -1):
        entry = descriptors().get(" ".join(words.folded[first:end]))
        if entry and all(map(words.linked, range(first + 1, end))):
            return end - 1, entry
    return None


def _counts(entry: Entry, words: Words, first: int, last: int, counted: set[int]) -> bool:
    if entry.counts in ("always", "never"):
        # "5 ms" is a time, and "MS Office" a product.
        return entry.counts == "always" and words.written[first] not in ("ms", "MS")
    if entry.counts == "as_origin":
        return words.written[first][0].isupper() and _is_origin(words, first)
    if words.folded[first] == "of":
        return _is_person(words, first - 1)
    if _modifies_people(words, last):
        return words.written[first] != "polish"
    if could_be_noun(words.after(last)):
        return False
    if _is_predicate(words, first, counted):
        return True
    return entry.counts == "unless_thing" and words.before(first) in ("a", "an", "the", "is", "was", "are")


def could_be_noun(word: str) -> bool:
    """Whether a word after an adjective could be what it describes."""
    if not word or word in cues("function_words") or word in cues("person_verbs"):
        return False
    return word not in cues("subject_verbs") and not word.endswith("ed")


def _modifies_people(words: Words, last: int) -> bool:
    """Whether the noun phrase that goes on after a word ends in people."""
    for index in range(last + 1, min(last + 2 + _MODIFIERS, len(words.folded))):
        word = words.folded[index]
        is_descriptor = word in _longest_by_first_word()
        listed = words.gaps[index] in (", ", "/") or words.folded[index - 1] in _CONJUNCTIONS
        if not (is_descriptor or word.isdigit() if listed else words.linked(index)):
            return False
        if word in ("one", "ones"):
            return any(map(is_person_noun, words.folded[max(0, index - 60) : index]))
        if word in cues("human_nouns") or is_person_noun(word):
            return True
        if word in _CONJUNCTIONS and index == last + 1:
            continue
        is_plural = word.endswith("s") and not word.endswith(("ss", "ics", "sales", "systems", "ous"))
        if not is_descriptor and (word in cues("function_words") or is_plural):
            return False
    return False


def _is_person(words: Words, index: int) -> bool:
    if index < 0:
        return False
    word = words.folded[index]
    if word in cues("person_pronouns") or word in ("family", "couple") or is_person_noun(word):
        return True
    is_word = word in word_list("ordinary_words") and words.opens_sentence(index)
    return words.written[index][0].isupper() and (not is_word or word in given_names())


def _is_predicate(words: Words, first: int, counted: set[int]) -> bool:
    """Whether a word is said of a person: "she is also deaf", "Ana is young and white"."""
    linked = False
    for index in range(first - 1, max(-1, first - 1 - _LOOK_BACK), -1):
        word = words.folded[index]
        if words.opens_sentence(index + 1) and words.gaps[index + 1] != " (":
            return False
        if index in counted or word in ("being", "identifies", "identify"):
            return True
        if word in cues("copulas"):
            linked = True
        elif word in _CONJUNCTIONS:
            if linked:
                return _follows_person(words, index)
        elif word not in cues("adverbs"):
            apposed = words.gaps[index + 1] in (", ", " (") or words.before(index) in cues("copulas")
            if linked or (words.linked(index + 1) and index == first - 1 and not words.after(first)):
                return _is_person(words, index) and (linked or words.before(index) in cues("copulas"))
            if _is_person(words, index):
                return apposed and word not in _longest_by_first_word()
    return False


def _follows_person(words: Words, index: int) -> bool:
    """Whether "and is" continues a clause about a person."""
    return any(_is_person(words, earlier) for earlier in range(max(0, index - 2 * _LOOK_BACK), index))


def _is_origin(words: Words, first: int) -> bool:
    """Whether a country is given as where somebody is from."""
    index = first - 1 - (words.before(first) == "the")
    if index < 1:
        return False
    previous, preposition = words.folded[index - 1 : index + 1]
    if preposition != "from":
        return f"{previous} {preposition}" in _ORIGIN_PHRASES
    if previous in cues("copulas") or previous in _ORIGIN_VERBS:
        return _follows_person(words, index)
    return _is_person(words, index - 1)
