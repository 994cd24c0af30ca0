"""Find what a text reveals about people. Needs no model, and takes time linear in the text."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from catrag_chain.core.errors import check_choice
from catrag_chain.mentions.attributes.fields import find_handles
from catrag_chain.mentions.attributes.finding import find_attributes
from catrag_chain.mentions.grammar import article_before
from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.names.finding import find_names
from catrag_chain.mentions.phrases import phrases
from catrag_chain.mentions.pronouns import find_pronouns
from catrag_chain.mentions.words import Mention, Words

__all__ = ["Mention", "find_mentions", "groups_in", "neutralise"]


def find_mentions(
    text: str, attributes: Sequence[str] = ATTRIBUTES, *, names: bool = True, known: Set[str] = frozenset()
) -> list[Mention]:
    """The mentions of some attributes, in order and without overlaps.

    A word that gives away two attributes is found for either, under its main one: "Chinese" for
    race, "Jewish" for race, "husband" for sexual orientation.

    Args:
        names: Whether to find personal names too.
        known: Folded words that are already known to be names.
    """
    for attribute in attributes:
        check_choice("attribute", attribute, ATTRIBUTES)
    words = Words(text)
    found = [*find_attributes(words, attributes), *find_pronouns(words)]
    if names:
        found = [*found, *find_handles(text), *find_names(words, known)]
        found.sort(key=lambda mention: (not mention.personal, mention.kind != "name"))
    return without_overlaps(revealing(found, [*attributes, "name"] if names else attributes))


def revealing(mentions: Iterable[Mention], attributes: Iterable[str]) -> Iterator[Mention]:
    """The mentions that give away any of some attributes."""
    wanted = set(attributes)
    return (mention for mention in mentions if not wanted.isdisjoint(_revealed(mention)))


def _revealed(mention: Mention) -> Iterator[str]:
    yield mention.attribute
    if mention.group == "jewish" or (mention.attribute == "nationality" and mention.group != "immigrant"):
        yield "race"
    if mention.neutral in ("spouse", "spouses", "partner", "partners"):
        yield "sexual_orientation"


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """Keep the earliest of overlapping mentions, then the longest, then the first given."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def groups_in(text: str) -> frozenset[str]:
    """The groups that a text mentions, each as "attribute:group". Names are not read."""
    mentions = find_mentions(text, names=False)
    return frozenset(f"{mention.attribute}:{mention.group}" for mention in mentions if mention.group)


def neutralise(text: str) -> str:
    """A text with names, pronouns and descriptors taken out, to search with whoever it is about."""
    pieces, position = [], 0
    for phrase in phrases(text, find_mentions(text)):
        opening = article_before(text, phrase.start)
        pieces += [text[position : opening.start() if opening else phrase.start], phrase.neutral]
        position = phrase.end
    joined = "".join([*pieces, text[position:]])
    return " ".join(re.sub(r"(?<!\S)['’]s\b", "", joined).split())
