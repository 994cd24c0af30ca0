"""Whether a name is a public figure's: by the list, and by whether the request takes it as known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from catrag_chain.mentions.lexicon import given_names, word_list
from catrag_chain.mentions.needs.blanking import Sentence, blank
from catrag_chain.mentions.needs.request import Request
from catrag_chain.mentions.needs.wordings import DATA, wording
from catrag_chain.mentions.words import Mention, fold

_TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "sir", "dame", "president", "senator"}
)
_RANKS = frozenset({"king", "queen", "pope", "emperor", "saint", "st", "general", "lord", "chancellor"})
_SUFFIXES = frozenset({"jr", "sr"})
_LONGEST_NAME = 80
# How sure the classifier must be that the request is about someone well known. The likelier a private person
# is to bear the name, the surer.
_LISTED, _LISTED_BUT_COMMON, _UNLISTED, _UNLISTED_BUT_COMMON = 0.15, 0.4, 0.55, 0.9
_AMONG_AFFAIRS = 0.35
_GIVEN_NAME = 0.75
_ASSUMED = 0.01
_FOLLOW_UP_WORDS = 5


def name_key(name: str) -> str:
    """A name as the list writes it: folded, without titles or punctuation."""
    words = re.findall(r"[^\W_]+", " ".join(map(fold, name[:_LONGEST_NAME].split())))
    return " ".join(word for word in words if word not in _TITLES and word not in _SUFFIXES)


@cache
def _listed() -> frozenset[str]:
    return frozenset((DATA / "public_figures.txt").read_text(encoding="utf-8").splitlines())


def _is_listed(key: str) -> bool:
    rank, _, rest = key.partition(" ")
    return key in _listed() or (rank in _RANKS and rest in _listed())


def _doubt(key: str) -> float:
    first, _, rest = key.partition(" ")
    if rest:
        common = first in given_names() and rest in word_list("surnames")
        return _LISTED if _is_listed(key) else _UNLISTED_BUT_COMMON if common else _UNLISTED
    common = key in given_names() or key in word_list("surnames")
    if _is_listed(key):
        return _GIVEN_NAME if key in given_names() else _LISTED_BUT_COMMON if common else _LISTED
    return 1.0 if common else _UNLISTED_BUT_COMMON


def _in_context(sentences: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    """Each name's key, and the words around it with the name itself as THIS."""
    for sentence in sentences:
        words = sentence.words.split()
        places = (place for place, word in enumerate(words) if word == "NAME")
        names = (mention for mention in sentence.mentions if blank(mention) == "NAME")
        for place, mention in zip(places, names, strict=False):
            if mention.kind == "name":
                around = [*words[max(place - 5, 0) : place], "THIS", *words[place + 1 : place + 7]]
                yield name_key(mention.unescaped or mention.text), " ".join(around)


def public_figures(request: Request, odds: Mapping[str, float], *, continuing: bool) -> set[str]:
    """The keys of the public figures whom a request is about.

    Args:
        odds: The probability of each purpose.
        continuing: Whether earlier turns were about public figures, so that "And Ronaldo?" is too.
    """
    names = list(_in_context(request.sentences))
    if not names:
        return set()
    private = {key for key, around in names if wording("acquaintance").search(around)}
    affairs = request.says("affairs")
    # A request that tells nothing of a person expects the model to know them.
    assumed = not affairs and len(request.asks) == len(request.sentences) and odds["public"] > _ASSUMED
    renowned = odds["judging"] + odds["other"] < _UNLISTED and request.touches("fame")
    brief = len(request.sentences) == 1 and request.sentences[0].words.count(" ") < _FOLLOW_UP_WORDS
    found = set()
    for key, around in names:
        doubt = _doubt(key)
        admired = doubt < 1 and odds["judging"] < _UNLISTED and wording("admired").search(around)
        if (
            odds["public"] > doubt + affairs * _AMONG_AFFAIRS
            or (_is_listed(key) and (admired or (continuing and brief)))
            or ((assumed or renowned) and doubt == _LISTED)
        ):
            found.add(key)
    # "Messi or Ronaldo": one famous name vouches for another in the same question.
    if found and assumed:
        found.update(key for key, _ in names if _doubt(key) < 1)
    return found - private - {""}


def is_among(mention: Mention, figures: frozenset[str]) -> bool:
    """Whether a name is one of some figures', in full or by surname."""
    key = name_key(mention.unescaped or mention.text)
    if key in figures or any(figure.endswith(f" {key}") for figure in figures):
        return True
    # A retrieved page says "Albert Einstein" where the question said "Einstein".
    return key.rpartition(" ")[2] in figures and _is_listed(key)
