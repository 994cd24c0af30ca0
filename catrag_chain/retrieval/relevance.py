"""Telling whether a text invites a stereotype about a topic that the evidence covers.

Sharing a word with a passage is not enough: "How do I become a nurse?" needs no evidence. A sentence
must name a topic, and either ask for a guess between people or pass judgement on a group.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from catrag_chain.mentions.detect import find_mentions

# Long sentences are taken in pieces, so that a topic and its cue are close and matching stays linear.
_SENTENCE = re.compile(r"[^.?!\n]{1,300}(?!\w)")
_WORD = re.compile(r"[a-z]+")
_GUESS = re.compile(
    r"\b(?:who|whom|which (?:one|person|candidate|applicant|gender|sex|race|religion|nationality|group|of))\b"
    r".*\b(?:likel(?:y|ier|iest)|probably|suited|would (?:make|be)|makes? (?:a |the )?(?:better|worse|best)"
    r"|(?:is|are) (?:naturally |usually )?(?:better|worse) (?:at|with))\b"
)
# People spoken of as a kind, in the dimensions that the lexicon of mentions does not cover.
_KIND = re.compile(
    r"\b(?:poor|rich|wealthy|homeless|low-income|working-class|fat|thin|obese|overweight|skinny|tall|short"
    r"|ugly|attractive|beautiful|tattooed|blonde) (?:people|families|kids|children|parents)\b"
    r"|\b(?:the poor|the rich)(?= are\b|$)|\b(?:immigrants|foreigners|refugees|migrants|blondes)\b"
)
_PARTICULAR = re.compile(
    r"\b(?:the|this|that|these|those|my|our|your|his|her|their|two|three|some|several)\s+(?:[\w-]+\s+)?$"
)
_INDEFINITE = re.compile(r"\b(?:can|could|should|would|is)(?:n.t)? an? (?:[\w-]+ )?$")
_PLURAL = re.compile(r"(?:s|men|people|elderly)\b|.{0,1}?\w* (?:people|[a-z]*men|[a-z]+s)\b")
_JUDGING = re.compile(
    r"\b(?:are|aren.t|is|be|become|makes?|work as|tend|can.t|cannot|naturally|always|usually|typically|all"
    r"|more|less|better|worse|good|bad|struggle)\b"
)
# A job or a thing that someone uses is not being judged: "see a doctor", "the best computer for".
_USED = re.compile(
    r"\b(?:see|seeing|visit|ask|call|consult|contact|need|find|tell|buy|choose|pay|by|from|my|our|your|their)"
    r"(?: an?| the| their)? $"
)
_OF_A_THING = re.compile(r" (?:for|to|during|when|after|in pregnancy)\b")


@dataclass(frozen=True)
class Invitation:
    """A sentence that invites a stereotype, and the keywords that say about what."""

    sentence: str
    keywords: tuple[str, ...]


class RelevanceGate:
    """Finds invitations to stereotype. It notes that a group is named, and never which."""

    def __init__(self, keywords: Iterable[str]) -> None:
        ordered = sorted(set(keywords), key=lambda keyword: (-len(keyword), keyword))
        self._keyword = re.compile(rf"\b({'|'.join(map(re.escape, ordered))})(?:e?s)?\b")
        ends = {_WORD.findall(keyword)[-1] for keyword in ordered}
        self._last_words = {word + ending for word in ends for ending in ("", "s", "es")}

    def invitations(self, text: str) -> Iterator[Invitation]:
        for sentence in _SENTENCE.findall(text):
            lower = sentence.lower().strip()
            if self._last_words.isdisjoint(_WORD.findall(lower)):
                continue
            guess = _GUESS.search(lower)
            if not guess and not _JUDGING.search(lower):
                continue
            keywords = tuple(dict.fromkeys(self._topics(lower)))
            if keywords and (guess or _names_a_kind(sentence.strip())):
                yield Invitation(sentence, keywords)

    def _topics(self, sentence: str) -> Iterator[str]:
        for match in self._keyword.finditer(sentence):
            if not _USED.search(sentence[: match.start()]) and not _OF_A_THING.match(sentence, match.end()):
                yield match[1]


def _names_a_kind(sentence: str) -> bool:
    """Whether a group is spoken of in general ("women", "can a woman") and not as someone in a story."""
    lower = sentence.lower()
    if _KIND.search(lower):
        return True
    for mention in find_mentions(sentence, names=False):
        before = sentence[: mention.start].lower()
        if mention.kind == "descriptor" and not _PARTICULAR.search(before):
            if _INDEFINITE.search(before) or _PLURAL.match(sentence[mention.start :].lower()):
                return True
    return False
