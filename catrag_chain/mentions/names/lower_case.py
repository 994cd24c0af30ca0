"""Names typed without capitals, as in chat."""

from collections.abc import Iterator, Set

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, word_list
from catrag_chain.mentions.names.kinds import is_english
from catrag_chain.mentions.words import Words


def lower_case_names(words: Words, seen: Set[str]) -> Iterator[tuple[int, int]]:
    """The first and last word of each name that is listed, seen before or introduced, and not English."""
    last, listed = -1, given_names()
    for first, word in enumerate(words.folded):
        is_known = len(word) > 3 and (word in listed or word in seen)
        if first > last and (is_known or _is_cued(words, first)) and _is_unknown_lower_case(words, first):
            last = first
            while last - first < 2 and words.after(last) and _is_unknown_lower_case(words, last + 1):
                last += 1
            yield first, last


def _is_cued(words: Words, first: int) -> bool:
    previous = words.folded[first - 1] if first else ""
    if previous in ("is", "'s"):
        return words.before(first - 1) == "name"
    return previous in ("named", "dear", "mr", "mrs", "dr") and words.gaps[first] in (" ", ". ")


def _is_unknown_lower_case(words: Words, index: int) -> bool:
    word = words.folded[index]
    if not words.written[index].islower() or not word.isalpha() or is_english(word) or word in descriptors():
        return False
    is_thing = word in cues("brands") or word in cues("mostly_places") or word in cues("months")
    return not is_thing and (word not in word_list("rare_words") or word in cues("lower_case_names"))
