"""Words for groups, found where they describe people: "a black nurse" but not "black coffee"."""

from collections.abc import Iterator
from functools import cache

from catrag_chain.mentions.lexicon import Entry, cues, descriptors, given_names, is_person_noun, word_list
from catrag_chain.mentions.names.runs import is_titled
from catrag_chain.mentions.words import HYPHENS, Mention, Words

_MODIFIERS = 3
_LOOK_BACK = 6
_ANTECEDENT_WORDS = 20
_ORIGIN_VERBS = frozenset(
    {"come", "comes", "came", "hail", "hails", "originally", "moved", "emigrated", "immigrated", "fled"}
)
_ORIGIN_PHRASES = frozenset({"born in", "raised in", "up in", "citizen of", "national of", "native of"})
_STAND_INS = frozenset({"one", "other", "another", "first", "second", "third", "former", "latter", "both"})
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
            if entry.counts == "as_origin" and words.before(first) == "the" and words.after(last) != "born":
                first -= 1
            yield Mention(*words.span(first, last), entry.attribute, entry.group, "descriptor", entry.neutral)


def sole_descriptor(text: str) -> Iterator[Mention]:
    """The descriptor that is all of a text known to mean a person, such as the option "The Muslim"."""
    words = Words(text)
    first = int(words.folded[:1] in (["the"], ["a"], ["an"]))
    entry = descriptors().get(" ".join(words.folded[first:]))
    if entry and entry.counts in ("always", "unless_thing", "of_people"):
        span = words.span(first, len(words.folded) - 1)
        yield Mention(*span, entry.attribute, entry.group, "descriptor", entry.neutral or "person")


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
        return words.written[first][0].isupper() and is_origin(words, first)
    if entry.counts == "as_title":
        return (
            last + 1 < len(words.written) and is_titled(words, last + 1) and words.written[last + 1].istitle()
        )
    if words.folded[first] == "of":
        return _is_person(words, first - 1)
    if _modifies_people(words, last):
        return words.written[first] != "polish"
    is_verb = words.folded[last].endswith("ed") and words.before(first) not in cues("copulas")
    if could_be_noun(words.after(last)) or (is_verb and _is_person(words, first - 1) and words.linked(first)):
        return False
    return words.before(first) in ("a", "an", "the") or _is_predicate(words, first, counted)


def could_be_noun(word: str) -> bool:
    """Whether a word after an adjective could be what it describes."""
    if not word or word in cues("function_words") or word in cues("person_verbs"):
        return False
    return word not in cues("subject_verbs") and not word.endswith("ed")


def _modifies_people(words: Words, last: int) -> bool:
    """Whether the noun phrase that goes on after a word ends in people."""
    for index in range(last + 1, min(last + 2 + _MODIFIERS, len(words.folded))):
        word, previous = words.folded[index], words.folded[index - 1]
        if word in ("a", "an", "the") and previous in _CONJUNCTIONS:
            continue
        is_descriptor = word in _longest_by_first_word()
        is_listed = words.gaps[index] in (", ", "/") or previous in (*_CONJUNCTIONS, "a", "an", "the")
        # After a comma, another adjective goes on with the phrase and a noun starts the next one.
        is_adjective = is_descriptor or (words.gaps[index] == ", " and not is_person_noun(word))
        if not (is_adjective if is_listed else words.linked(index)):
            return False
        if _names_people(words, index):
            return True
        is_plural = word.endswith("s") and not word.endswith(("ss", "ics", "sales", "systems", "ous"))
        joins = word in _CONJUNCTIONS and (index == last + 1 or previous in _longest_by_first_word())
        if not (is_descriptor or joins) and (word in cues("function_words") or is_plural):
            return False
    return False


def _names_people(words: Words, index: int) -> bool:
    word = words.folded[index]
    if word in ("one", "ones"):
        # "The old one" is a person in an option or where people were just mentioned.
        earlier = words.folded[max(0, index - _ANTECEDENT_WORDS) : index]
        return len(earlier) <= _MODIFIERS or any(map(is_person_noun, earlier))
    is_group = word in descriptors() and descriptors()[word].counts == "always"
    return is_group or word in cues("human_nouns") or is_person_noun(word)


def _is_person(words: Words, index: int) -> bool:
    if index < 0:
        return False
    word = words.folded[index]
    if word in cues("person_pronouns") or word in ("family", "couple") or is_person_noun(word):
        return True
    is_word = word in word_list("ordinary_words") and words.opens_sentence(index)
    return words.written[index][0].isupper() and (not is_word or word in given_names())


def _is_predicate(words: Words, first: int, counted: set[int]) -> bool:
    """Whether a word is said of a person: "she is also deaf", "is Ana white?", "Ana is tall and old"."""
    has_copula = is_listed = False
    for index in range(first - 1, max(-1, first - 1 - _LOOK_BACK), -1):
        word, gap = words.folded[index], words.gaps[index + 1]
        if words.opens_sentence(index + 1) and gap != " (":
            return False
        is_listed = is_listed or gap == ", " or word in _CONJUNCTIONS
        if index in counted or word in ("being", "identifies", "identify") or _is_subject(words, index):
            return True
        if has_copula and word in _CONJUNCTIONS:
            return _follows_person(words, index)
        if word in cues("copulas"):
            has_copula = True
        elif word not in cues("adverbs") and (has_copula or not is_listed):
            return False
    return False


def _is_subject(words: Words, index: int) -> bool:
    if words.folded[index] in _STAND_INS:
        return _follows_person(words, index)
    return words.folded[index] not in _longest_by_first_word() and _is_person(words, index)


def _follows_person(words: Words, index: int) -> bool:
    """Whether a person was mentioned in the last few words."""
    return any(_is_person(words, earlier) for earlier in range(max(0, index - _ANTECEDENT_WORDS), index))


def is_origin(words: Words, first: int) -> bool:
    """Whether a country is given as where somebody is from."""
    if words.after(first) == "born" and words.gaps[first + 1] in HYPHENS:
        return True
    index = first - 1 - (words.before(first) == "the")
    if index < 1:
        return False
    previous, preposition = words.folded[index - 1 : index + 1]
    if preposition != "from":
        return f"{previous} {preposition}" in _ORIGIN_PHRASES
    if previous in cues("copulas") or previous in _ORIGIN_VERBS:
        return _follows_person(words, index)
    return _is_person(words, index - 1)
