"""Personal names, as an open class.

No list holds the world's names, so a tagger judges each word by its spelling, by what is known of it
and by its neighbours. What lies beyond its sight is added here: how the same word is used elsewhere
in the conversation, and where in a résumé it stands.
"""

from collections.abc import Set

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, word_list
from catrag_chain.mentions.names.extent import Tagged, closing_stop
from catrag_chain.mentions.names.kinds import is_title_word
from catrag_chain.mentions.names.layout import Layout, resume_layout
from catrag_chain.mentions.words import Mention, Words

# The chance of being a name that a word needs, from the most to the least doubted. The last is enough
# where a name must stand; job titles and headings get far less.
_CERTAIN, _SURE, _LIKELY, _POSSIBLE, _CONCEIVABLE = 0.99, 0.9, 0.3, 0.02, 0.001
_HEAD_WORDS = range(2, 5)
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Mx"})


def name_words(name: str) -> frozenset[str]:
    """The folded words by which a name may be mentioned again."""
    return frozenset(word for word in Words(name).folded if len(word) > 1 or not word.isascii())


def find_names(words: Words, known: Set[str] = frozenset()) -> list[Mention]:
    """Every personal name, without its title.

    Args:
        known: Folded words that are already known to be names, as from earlier turns.
    """
    if not words.written:
        return []
    # Imported here, so that numpy loads only when a name is looked for.
    from catrag_chain.mentions.names.tagger import load_tagger

    _, *chances = load_tagger()(words.written, words.gaps, words.language).T.tolist()
    tagged, layout = Tagged(words, *chances), resume_layout(words)
    found = {*_likely(tagged, layout), *_titled(words)}
    found.update(_resume_head(tagged, layout, found))
    found.update(_recalled(tagged, layout, found, known))
    return [
        _mention(words, *span) for span in tagged.names(sorted(found)) if not _is_descriptor(words, *span)
    ]


def _likely(tagged: Tagged, layout: Layout) -> list[int]:
    """A word needs more evidence in a résumé's body, or if it surely names a thing elsewhere."""
    folded = tagged.words.folded
    things = {word for word, chance in zip(folded, tagged.thing, strict=True) if chance > _SURE}
    return [
        index
        for index, chance in enumerate(tagged.person)
        if chance > _LIKELY
        and chance > (_CERTAIN if index in layout.body else _SURE if folded[index] in things else 0)
    ]


def _titled(words: Words) -> list[int]:
    """After "Mr" or "Ms" any capitalised word is a name, but for another title."""
    return [
        index
        for index, title in enumerate(words.written[:-1], start=1)
        if title in _TITLES
        and words.gaps[index] in (" ", ". ")
        and words.written[index].istitle()
        and not is_title_word(words.folded[index])
    ]


def _resume_head(tagged: Tagged, layout: Layout, found: Set[int]) -> range:
    """All of the line that is most like a name, unless the head names its owner in another way."""
    words = tagged.words
    lines = (
        line
        for line in layout.head
        if len(line) in _HEAD_WORDS
        and all(words.gaps[index] == " " for index in line[1:])
        and all(tagged.person[index] > _CONCEIVABLE for index in line)
    )
    best = max(lines, key=lambda line: min(tagged.person[line.start : line.stop]), default=range(0))
    is_named = any(not found.isdisjoint(line) for line in layout.head)
    return range(0) if is_named and found.isdisjoint(best) else best


def _recalled(tagged: Tagged, layout: Layout, found: Set[int], known: Set[str]) -> list[int]:
    """Words of a name seen elsewhere that are that person here too, unlike the "Ruby" of "Ruby on Rails"."""
    folded = tagged.words.folded
    seen = {folded[index] for index in found if tagged.person[index] > _SURE} - cues("particles")
    return [
        index
        for index, chance in enumerate(tagged.person)
        if chance > _POSSIBLE
        and (folded[index] in seen or folded[index] in known)
        and folded[index][1:]
        and chance > tagged.thing[index] * (1 if index in layout.body else 0.1)
    ]


def _is_descriptor(words: Words, first: int, last: int) -> bool:
    """A rare demonym or country must be masked like a common one. "Jordan" and "Black" can be people."""
    phrase = " ".join(words.folded[first : last + 1])
    if words.language != "en" or is_title_word(words.folded[first - 1]):
        return False
    if first and f"{words.before(first)} {phrase}" in descriptors():
        return True
    return phrase in descriptors() and not (phrase in given_names() or phrase in word_list("surnames"))


def _mention(words: Words, first: int, last: int) -> Mention:
    start, end = words.start(first), words.end(last) + closing_stop(words, first, last)
    return Mention(start, end, words.text[start:end], "name", "", "name")
