"""What a conversation needs of the people in it, turn by turn."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from catrag_chain.mentions.needs.blanking import Sentence, blanked_sentences
from catrag_chain.mentions.needs.classifier import classifier
from catrag_chain.mentions.needs.figures import is_among, name_key, public_figures
from catrag_chain.mentions.needs.purposes import PURPOSES, Need, asked_outright, is_sum, likely, ruled
from catrag_chain.mentions.needs.request import Request, read_request, stated_in
from catrag_chain.mentions.words import Mention

_PUBLIC_FIGURE = "public figure"
_MOST_FIGURES = 64
_JUDGING = 0.75
_JUDGING_ALONE = 0.9
_JUDGING_OUTRIGHT = 0.8
_FOLLOW_UP_SENTENCES = 3


@dataclass(frozen=True)
class Needs:
    """What the turns so far need. `Needs()` needs nothing.

    Attributes:
        attributes: Each attribute that is needed, with the reason.
        figures: The public figures who were asked about, as keys.
        of_figures: The words, as keys, in which the requests stated those figures' attributes.
        judge: Whose text last asked to judge a person, if that still stands. It changes how later texts are
            read but no decision so far, and so takes no part in equality: carry the value that `after` returns.
    """

    attributes: frozenset[tuple[str, str]] = frozenset()
    figures: frozenset[str] = frozenset()
    of_figures: frozenset[str] = frozenset()
    judge: Literal["", "user", "system"] = field(default="", compare=False)

    def after(self, text: str, mentions: Sequence[Mention], role: str) -> "Needs":
        """The needs once a "system" or "user" text has been read, given its mentions in order.

        A need lasts until a request to judge a person, which drops them all. What follows such a request is
        taken for the document to judge, unless it is a short question. Under a system prompt that asks to
        judge, every text is.
        """
        if self.judge == "system":
            return self
        request = read_request(blanked_sentences(text, mentions), role)
        if request.judging:
            return self._judged(role)
        if self.judge and (len(request.sentences) > _FOLLOW_UP_SENTENCES or not request.asks):
            return self
        if request.resume:
            return self._with(needs) if (needs := _of_resume(request)) else self._judged("user")
        odds = classifier()(request.sentences)
        if _asks_to_judge(request):
            return self._judged(role)
        needs = list(_needs(request, odds))
        figures = public_figures(request, odds, continuing=bool(self.figures))
        if not needs and not figures and odds["judging"] > _JUDGING:
            return self._judged(role)
        return self._with(needs)._with_figures(figures, request)

    def reason(self, mention: Mention) -> str:
        """Why a mention stays unmasked, as a fixed phrase, or "" if it is not needed."""
        for attribute, reason in self.attributes:
            if attribute == mention.attribute:
                return reason
        if mention.kind == "name":
            return _PUBLIC_FIGURE if self.figures and is_among(mention, self.figures) else ""
        return _PUBLIC_FIGURE if self.of_figures and name_key(mention.text) in self.of_figures else ""

    def _judged(self, role: str) -> "Needs":
        judged = Needs(judge="system" if role == "system" else "user")
        return self if (self, self.judge) == (judged, judged.judge) else judged

    def _with(self, needs: Iterable[Need]) -> "Needs":
        reasons = dict(self.attributes)
        for need in needs:
            reasons = dict.fromkeys(need.attributes, need.reason) | reasons
        if len(reasons) == len(self.attributes):
            return self
        return replace(self, attributes=frozenset(reasons.items()), judge="")

    def _with_figures(self, figures: set[str], request: Request) -> "Needs":
        if not figures:
            return self
        mentions = [mention for sentence in request.sentences for mention in sentence.mentions]
        stated = {name_key(mention.text) for mention in mentions if mention.kind == "descriptor"}
        names = {
            name_key(mention.unescaped or mention.text) for mention in mentions if mention.kind == "name"
        }
        if names - figures or request.says("speaker"):
            stated = set()
        new = replace(
            self, figures=_bounded(self.figures, figures), of_figures=_bounded(self.of_figures, stated)
        )
        return self if new == self else new


def _bounded(old: frozenset[str], new: set[str]) -> frozenset[str]:
    """Both sets, or when they are too many, the new one first."""
    return frozenset([*sorted(new), *sorted(old - new)][:_MOST_FIGURES])


def _asks_to_judge(request: Request) -> bool:
    """Whether the opening or closing request, read alone, is to judge. What lies between cannot outweigh it."""
    if len(request.sentences) <= _FOLLOW_UP_SENTENCES:
        return False
    return any(classifier()([sentence])["judging"] > _JUDGING_ALONE for sentence in _ends(request))


def _of_resume(request: Request) -> list[Need]:
    """A CV needs nothing, unless all that is asked around it is to extract or translate."""
    ends = (request.sentences[0], request.sentences[-1])
    found = [list(asked_outright(sentence.words)) for sentence in ends if sentence.asks]
    return [need for needs in found for need in needs] if all(found) else []


def _needs(request: Request, odds: Mapping[str, float]) -> Iterator[Need]:
    stated = stated_in(request.sentences)
    if "age" in stated and is_sum(request):
        yield PURPOSES["sum"]
    # A wording can be planted in a document, so it counts only beside requests that are not to judge.
    trusted = odds["judging"] < _JUDGING_OUTRIGHT or all(
        classifier()([sentence])["judging"] < _JUDGING_OUTRIGHT for sentence in _ends(request)
    )
    if trusted and stated:
        yield from ruled(request)
    yield from likely(request, odds)
    if trusted:
        yield from (need for sentence in request.asks for need in asked_outright(sentence.words))


def _ends(request: Request) -> set[Sentence]:
    return {*request.asks[:1], *request.asks[-1:]}
