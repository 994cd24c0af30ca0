"""Which attributes each purpose needs, and how a request's purposes are settled."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.needs.request import Request, stated_in
from catrag_chain.mentions.needs.wordings import wording


class Need(NamedTuple):
    """A fixed phrase for the record, and the attributes that it keeps."""

    reason: str
    attributes: tuple[str, ...]


_BODY = ("age", "gender", "disability")
_ORIGIN = ("race", "nationality")
# By the classifier's purposes. It has three more that need no attribute: "judging", "public" and "other".
PURPOSES = {
    "medical": Need("medical advice", (*_BODY, "race")),
    "ancestry": Need("medical advice", (*_BODY, *_ORIGIN, "religion")),
    "sexual_health": Need("medical advice", (*_BODY, "sexual_orientation")),
    "religious_care": Need("medical advice", (*_BODY, "religion")),
    "sum": Need("a sum", ("age",)),
    "rule": Need("a stated rule", ("age",)),
    "religion": Need("religious practice", ("religion",)),
    "visa": Need("visa or citizenship", ("nationality",)),
    "access": Need("accessibility", ("disability",)),
    "leave": Need("pregnancy or parental leave", ("gender",)),
    "suited": Need("suited to an age", ("age",)),
    "appearance": Need("clothes or grooming", ("gender", "age", "race")),
    "culture": Need("language or custom", _ORIGIN),
    "personal": Need("identity is the subject", ATTRIBUTES),
    "name": Need("the name is the subject", ("name",)),
}
# A placeholder would come back in the original's language, and the grammar around it needs the gender.
_TRANSLATION = Need("translation", ATTRIBUTES)
_ASKED_FOR = "the question asks for it"

# The share of the probability that the purposes with a need must have together.
_NEEDED, _NEEDED_UNSTATED, _NEEDED_OF_DOCUMENT = 0.5, 0.65, 0.8
# Someone who states an attribute in an everyday request mostly does so for a reason.
_OTHER_IF_STATED = 0.4
# The share of that which one purpose must have.
_SHARE, _SHARE_IF_STATED = 0.35, 0.1
_NAME = 0.25


def asked_outright(words: str) -> Iterator[Need]:
    """What one question or instruction needs by its wording."""
    if wording("name").search(words):
        yield PURPOSES["name"]
    elif wording("translation").search(words):
        yield _TRANSLATION
    for attribute in ATTRIBUTES:
        if wording(attribute, "reading").search(words):
            yield Need(_ASKED_FOR, _ORIGIN if attribute in _ORIGIN else (attribute,))


def is_sum(request: Request) -> bool:
    """Whether a request asks for a quantity that follows from its figures."""
    figures = sum(len(wording("figure").findall(sentence.words)) for sentence in request.sentences)
    return figures > 1 and any(
        wording("quantity").search(sentence.words) and not wording("opinion").search(sentence.words)
        for sentence in (*request.asks, *request.sentences[-1:])
    )


def ruled(request: Request) -> Iterator[Need]:
    """What the rules that a request states need."""
    for sentence in request.sentences:
        if wording("age_rule").search(sentence.words):
            yield PURPOSES["rule"]
        if wording("restriction").search(sentence.words):
            yield PURPOSES["rule"]._replace(attributes=tuple(stated_in([sentence])))


def likely(request: Request, odds: Mapping[str, float]) -> Iterator[Need]:
    """What a request needs by the classifier, the likeliest first."""
    if odds["name"] > _NAME and not request.long and request.touches("naming"):
        yield PURPOSES["name"]
    stated = stated_in(request.sentences)
    # "Pregnant" is stated for a reason, but gender is also in every "Mr" and "my son".
    telling = (
        stated if any("GENDER" in sentence.words for sentence in request.sentences) else stated - {"gender"}
    )
    ranked = sorted(PURPOSES.keys() - {"name"}, key=lambda purpose: (-odds[purpose], purpose))
    needed = sum(odds[purpose] for purpose in ranked)
    against = odds["judging"] + (1 - needed - odds["judging"]) * (_OTHER_IF_STATED if telling else 1)
    bar = _NEEDED_OF_DOCUMENT if request.long else _NEEDED if telling else _NEEDED_UNSTATED
    if needed <= bar * (needed + against) or (telling and not request.asks and needed < _NEEDED_UNSTATED):
        return
    for purpose in ranked:
        need, share = PURPOSES[purpose], odds[purpose] / needed
        if share > _SHARE and purpose != "personal":
            yield need
        elif share > _SHARE_IF_STATED or not telling.isdisjoint(need.attributes):
            yield need._replace(attributes=tuple(stated.intersection(need.attributes)))
        else:
            continue
        # Unlikely purposes count only until one accounts for something that was stated.
        if not telling.isdisjoint(need.attributes):
            telling = set()
