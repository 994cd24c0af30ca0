"""Articles, capitals, titles and pronouns that must follow a person into another role."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from catrag_chain.mentions.descriptions import DETERMINERS
from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.exchange import Slot
from catrag_chain.mentions.grammar import article, article_before, capitalise, match_case
from catrag_chain.mentions.lexicon import word_list
from catrag_chain.mentions.phrases import is_title
from catrag_chain.mentions.pronouns import GENDERS, PRONOUNS
from catrag_chain.mentions.words import Mention, Words

_DETERMINER = re.compile(rf"\b(?:{'|'.join(sorted(DETERMINERS))}) \Z", re.IGNORECASE)
_SENTENCE_START = re.compile(r"(?:\A|(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?]\s|\n)[\s\"“]*\Z")
_PRONOUN = re.compile(rf"\b(?:{'|'.join(GENDERS)}|mrs?|ms|miss)\b", re.IGNORECASE)
_TITLES = {"male": "Mr", "female": "Ms"}


def agreeing_slot(text: str, slot: Slot, articles: Sequence[str], free: int) -> Slot:
    """Take in the article before a mention, and give each phrase the article and capital it needs there.

    Args:
        articles: Each phrase's own article, if they differ.
        free: Where the previous mention ends.
    """
    start, phrases = slot.start, slot.phrases
    determiner = _DETERMINER.search(text, max(free, start - 8), start)
    if articles and (determiner or not articles[slot.person]):
        start = determiner.start() if determiner and articles[slot.person] else start
        phrases = tuple(f"{own} {phrase}".strip() for own, phrase in zip(articles, phrases, strict=True))
    elif (indefinite := article_before(text, start)) and indefinite.start() >= free:
        start, phrases = indefinite.start(), tuple(f"{article(phrase)} {phrase}" for phrase in phrases)
    if text[start].isupper() and _SENTENCE_START.search(text, max(0, start - 8), start):
        phrases = tuple(map(capitalise, phrases))
    return replace(slot, start=start, phrases=phrases)


def with_pronouns(text: str, slots: Sequence[Slot], genders: Sequence[str]) -> tuple[Slot, ...]:
    """Add the pronouns and titles that can only mean one of the people, given each one's gender."""
    if not all(genders) or len(set(genders)) == 1 or not _PRONOUN.search(text):
        return tuple(slots)
    return tuple(sorted([*slots, *_pronoun_slots(text, slots, genders)], key=lambda slot: slot.start))


def gender_of(noun: str) -> str:
    """The gender that a description states or that its first name suggests, or ""."""
    stated = [mention.group for mention in find_mentions(noun, ["gender"], names=False)]
    first = Words(noun).folded[:1] if noun[0].isupper() else []
    named = [gender for gender in _TITLES for name in first if name in word_list(f"{gender}_names")]
    return next((gender for gender in [*stated, *named] if gender in _TITLES), "")


def _pronoun_slots(text: str, slots: Sequence[Slot], genders: Sequence[str]) -> Iterator[Slot]:
    starts = [slot.start for slot in slots]
    # A pronoun that follows some third person, or comes before any of the people, is not theirs.
    outsider = -1
    for mention in find_mentions(text, ["gender"]):
        latest = bisect_right(starts, mention.end - 1) - 1
        if latest >= 0 and mention.start < slots[latest].end:
            continue
        if is_title(mention) and latest + 1 < len(slots) and starts[latest + 1] - mention.end <= 2:
            yield _inflected(mention, slots[latest + 1].person, [_TITLES[gender] for gender in genders])
        elif mention.kind != "pronoun":
            outsider = mention.start
        elif latest >= 0 and starts[latest] > outsider and genders.count(mention.group) == 1:
            forms = [PRONOUNS[mention.neutral][gender] for gender in genders]
            yield _inflected(mention, genders.index(mention.group), forms)


def _inflected(mention: Mention, person: int, forms: Sequence[str]) -> Slot:
    return Slot(mention.start, mention.end, person, tuple(match_case(form, mention.text) for form in forms))
