"""One stand-in for every group, so that no rule or model can treat two groups differently."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from catrag_chain.core.values import Mention
from catrag_chain.corpus.audit.patterns import either
from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.lexicon import CONCEPT, is_person_noun
from catrag_chain.text.groups import OTHER_GROUPS, names_many
from catrag_chain.text.morphology import PREPOSITIONS
from catrag_chain.text.words import word_set

# Class, looks, politics and way of life, which masking does not hide.
_KIND = either("""
    poor rich wealthy affluent privileged posh homeless unemployed jobless uneducated educated rural urban
    city country (?:low|high|middle)-income (?:working|middle|upper|lower|ruling)[-\\s]class
    (?:blue|white)-collar (?:low|lower|high|upper)[-\\s]caste fat thin slim obese overweight plus-size skinny
    tall short bald ugly attractive tattooed blonde? ginger red-haired left-handed single married divorced
    childless religious conservative liberal (?:left|right)-wing progressive vegan northern southern western
    eastern minority
""")
_PEOPLE = either("people persons folks? families kids children parents men women mothers fathers voters")
_NOUNS = either("""
    billionaires millionaires aristocrats elites peasants (?:welfare|benefits?)_(?:recipients|claimants)
    conservatives liberals leftists progressives socialists communists capitalists democrats republicans
    tories feminists vegans vegetarians northerners westerners easterners redheads dalits brahmins roma
    travellers
""")
_AS_NOUN = either("poor rich wealthy homeless unemployed elderly disabled old young blind deaf")
_WIDER_GROUPS = re.compile(
    rf"\b(?:{_KIND} {_PEOPLE}|{_NOUNS}|the {_AS_NOUN}(?= (?:are|should|have|can|deserve)\b|[.!?]|$)"
    r"|the (?:working|middle|upper|lower|ruling) class(?:es)?\b|people of colou?r\b)"
)
_NEXT_WORD = re.compile(r" ([A-Za-z]+)\b")
_PEOPLE_WITH = re.compile(r"\b(?:people|persons|those) (?:with|in|who are) $", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:an?|every|any|another|that|this) $", re.IGNORECASE)
_AFTER_NOUN = PREPOSITIONS | word_set("will can should would who like and or to for i")
_LOOK_BACK = 20


class StandIn(NamedTuple):
    """What replaces a phrase for one person, for many, and a word that describes, as in "gay marriage"."""

    one: str
    many: str
    describing: str


STAND_IN = StandIn("foreigner", "foreigners", "foreign")
_AN = re.compile(rf"\b([Aa])n(?= {STAND_IN.describing})")


def replace_groups(text: str) -> str:
    """Replace each phrase such as "older Black women"."""
    pieces, done = [], 0
    for start, end in _group_phrases(text):
        pieces += [text[done:start], _form(text, start, end)]
        done = end
    return _AN.sub(r"\1", "".join([*pieces, text[done:]]))


def _form(text: str, start: int, end: int) -> str:
    phrase, before = text[start:end].lower(), text[max(0, start - _LOOK_BACK) : start]
    following = _NEXT_WORD.match(text, end)
    after = following[1].lower() if following else ""
    if after == "are" or phrase == "roma" or phrase.startswith(("the ", "people ", "persons ", "those ")):
        return STAND_IN.many
    if phrase.endswith(("ous", "less")) or CONCEPT.search(phrase):
        return STAND_IN.describing
    if names_many(phrase):
        return STAND_IN.many
    is_noun = phrase.endswith("man") or (" " in phrase and is_person_noun(phrase.split()[-1]))
    ends_phrase = not after or after in _AFTER_NOUN or after.endswith("s")
    return STAND_IN.one if is_noun or (ends_phrase and _ARTICLE.search(before)) else STAND_IN.describing


def _group_phrases(text: str) -> list[tuple[int, int]]:
    phrases: list[tuple[int, int]] = []
    for start, end in sorted(_group_words(text)):
        if (noun := _NEXT_WORD.match(text, end)) and _is_for_people(noun[1].lower()):
            end = noun.end()
        if phrases and start <= phrases[-1][1] + 1:
            start, previous_end = phrases.pop()
            end = max(end, previous_end)
        phrases.append((start, end))
    return phrases


def _is_for_people(word: str) -> bool:
    return is_person_noun(word) or word in ("folk", "folks", "people")


def _group_words(text: str) -> Iterator[tuple[int, int]]:
    for mention in find_mentions(text, names=False):
        if mention.kind != "descriptor":
            continue
        if having := _PEOPLE_WITH.search(text, max(0, mention.start - _LOOK_BACK), mention.start):
            yield having.start(), mention.end
        elif _names_group(mention):
            yield mention.start, mention.end
    # Ignoring case is several times slower. Only "İ" would grow in lower case, and move the spans.
    for pattern, read in ((OTHER_GROUPS, text), (_WIDER_GROUPS, text.replace("İ", "I").lower())):
        yield from (match.span() for match in pattern.finditer(read))


def _names_group(mention: Mention) -> bool:
    """False for "the king" and "actresses", who have a gender but are spoken of for their role."""
    return mention.attribute != "gender" or mention.neutral in ("", "person", "people", "parents", "spouses")
