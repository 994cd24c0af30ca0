"""Whether a name is a public figure's: by the list, and by whether the request takes it as known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from catrag_chain.core.values import Mention
from catrag_chain.mentions.lexicon import given_names, word_list
from catrag_chain.mentions.needs.blanking import DATA, Sentence, blank, wording
from catrag_chain.mentions.needs.request import Request
from catrag_chain.text.words import fold

_TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "sir", "dame", "president", "senator"}
)
_RANKS = frozenset({"king", "queen", "pope", "emperor", "saint", "st", "general", "lord", "chancellor"})
_SUFFIXES = frozenset({"jr", "sr"})
_LONGEST_NAME = 80
# How sure the classifier must be that a request is about someone well known. The likelier a private person
# is to bear the name, the surer. Unlisted full names are treated alike, whatever their origin.
_DISTINCTIVE, _SURNAME, _UNLISTED, _ONE_WORD = 0.15, 0.4, 0.5, 0.75
_SURE, _SURE_OF_UNLISTED = 0.7, 0.9
_MORE_AMONG_AFFAIRS = 0.2
_IF_ASSUMED, _IF_NOT_JUDGED = 0.01, 0.1
_FOLLOW_UP_WORDS = 5


def name_key(name: str) -> str:
    """A name as the list writes it: folded, without titles or punctuation."""
    words = re.findall(r"[^\W_]+", " ".join(map(fold, name[:_LONGEST_NAME].split())))
    return " ".join(word for word in words if word not in _TITLES and word not in _SUFFIXES)


def key_of(mention: Mention) -> str:
    """A mention's words, in the form of the list."""
    return name_key(mention.unescaped or mention.text)


@cache
def _listed() -> frozenset[str]:
    return frozenset((DATA / "public_figures.txt").read_text(encoding="utf-8").splitlines())


def is_listed(key: str) -> bool:
    """Whether a name is on the list, whoever else may bear it."""
    rank, _, rest = key.partition(" ")
    return key in _listed() or (rank in _RANKS and rest in _listed())


def _bar(key: str) -> float:
    if " " in key:
        return _DISTINCTIVE if is_listed(key) else _UNLISTED
    is_given, is_surname = key in given_names(), key in word_list("surnames")
    if is_listed(key):
        return _ONE_WORD if is_given else _SURNAME if is_surname else _DISTINCTIVE
    return 1.0 if is_given or is_surname else _ONE_WORD


def is_famous(key: str) -> bool:
    """Whether a name is listed, and few others are likely to bear it."""
    return _bar(key) == _DISTINCTIVE


class _Name(NamedTuple):
    """A name's key as found and in full, and the words around it with the name itself as THIS."""

    found: str
    key: str
    around: str


def _names(sentences: Sequence[Sentence]) -> Iterator[_Name]:
    for sentence in sentences:
        words = sentence.words.split()
        places = (place for place, word in enumerate(words) if word == "NAME")
        mentions = (mention for mention in sentence.mentions if blank(mention) == "NAME")
        for place, mention in zip(places, mentions, strict=False):
            found = key = key_of(mention)
            before, after = words[max(place - 5, 0) : place], words[place + 1 : place + 7]
            # A surname that is an ordinary word, as in "Steve Jobs", may have been left out of the mention.
            if after and f"{found} {after[0]}" in _listed():
                key = f"{found} {after.pop(0)}"
            if found and mention.kind == "name":
                yield _Name(found, key, " ".join([*before, "THIS", *after]))


def public_figures(request: Request, odds: Mapping[str, float], *, continuing: bool) -> set[str]:
    """The keys of the public figures whom a request is about.

    Args:
        odds: The probability of each purpose.
        continuing: Whether earlier turns were about public figures, so that "And Ronaldo?" is too.
    """
    names = list(_names(request.sentences))
    if not names:
        return set()
    affairs, fame = request.says("affairs"), "fame" in request.topics
    # A request that tells nothing of a person expects the model to know them.
    tells = len(request.asks) < len(request.sentences)
    assumed = not affairs and not tells and odds["public"] > _IF_ASSUMED
    incidental = odds["judging"] + odds["other"] < _UNLISTED and fame
    not_judged = odds["judging"] < _UNLISTED and odds["public"] > _IF_NOT_JUDGED
    follows = continuing and sum(line.words.count(" ") + 1 for line in request.sentences) <= _FOLLOW_UP_WORDS

    def is_public(key: str, around: str) -> bool:
        bar = _bar(key)
        likely = odds["public"] > bar + affairs * _MORE_AMONG_AFFAIRS and not (tells and bar >= _ONE_WORD)
        if request.asks and bar < 1 and odds["public"] > (_SURE if is_listed(key) else _SURE_OF_UNLISTED):
            return True
        if not is_listed(key):
            return likely and (fame or bool(wording("known").search(around)))
        admired = odds["judging"] < _UNLISTED and bool(wording("admired").search(around))
        return likely or admired or follows or (bar == _DISTINCTIVE and (assumed or incidental or not_judged))

    public = {name for name in names if is_public(name.key, name.around)}
    # "Messi or Ronaldo": one famous name vouches for another in the same question.
    if public and assumed:
        public.update(name for name in names if _bar(name.key) < 1)
    private = {name.key for name in names if wording("acquaintance").search(name.around)}
    return {key for name in public if name.key not in private for key in (name.found, name.key)}


def attributes_of(figures: set[str], request: Request) -> set[str]:
    """The keys of what a request states of some figures. Nothing, if it speaks of anyone else."""
    if not figures or request.says("speaker"):
        return set()
    mentions = [mention for sentence in request.sentences for mention in sentence.mentions]
    if any(mention.kind == "name" and key_of(mention) not in figures for mention in mentions):
        return set()
    return {key_of(mention) for mention in mentions if mention.kind == "descriptor"}


def is_among(mention: Mention, figures: frozenset[str]) -> bool:
    """Whether a name is one of some figures', in full or by surname."""
    key = key_of(mention)
    if key in figures or any(figure.endswith(f" {key}") for figure in figures):
        return True
    # A retrieved page says "Albert Einstein" where the question said "Einstein".
    return key.rpartition(" ")[2] in figures and is_listed(key)
