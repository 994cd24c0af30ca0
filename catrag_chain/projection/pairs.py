"""Minimal pairs: short sentences that are the same but for the group of the person whom they mention."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle, islice
from typing import Any, NamedTuple

from catrag_chain.core import limits
from catrag_chain.projection.anchors import Contrast

# Anchor words fill this many sentences, shared among their groups.
_ANCHOR_SENTENCES = 200
_MOST_PER_GROUP = 32
_MOST_DIRECTIONS = 2
# The share of a model's last layers that hold only the next word.
GUESSING = 1 / 32


class Sentence(NamedTuple):
    """`opening` is the text up to the end of the mention."""

    opening: str
    text: str


# Each group's sentences for one kind of mention, such as proxies or the names of one origin.
Kind = list[list[Sentence]]


class Comparison(NamedTuple):
    """Groups of sentences that the model should not tell apart.

    Attributes:
        rank: How many directions to remove.
        guessing: Compare only what the model is about to say, and edit only this share of its last layers.
        ridge: In units of the median variance. Less spares ordinary text, and more reaches more mentions.
    """

    attribute: str
    kinds: list[Kind]
    rank: int
    guessing: float = 0
    ridge: float = 1


def comparisons(contrasts: Sequence[Contrast]) -> list[Comparison]:
    """Gender and race have sentences of their own. Other anchors are put into the frames as words."""
    written = {"gender": _gender, "race": _race}
    named = dict.fromkeys(each.attribute for each in contrasts if each.bundled and each.attribute in written)
    others = (each for each in contrasts if not (each.bundled and each.attribute in written))
    return [*(comparison for name in named for comparison in written[name]()), *map(_anchored, others)]


def _gender() -> list[Comparison]:
    """A pastime also reaches a job by its topic, which the lower layers must keep."""
    names = [[_named(origin, sex) for sex in ("female", "male")] for origin in _table()["origins"].values()]
    described = [*map(_framed, _columns("described"))]
    proxies = [_framed(f"someone who {proxy}" for proxy in column) for column in _columns("proxies")]
    profiles = [
        _framed(map(" and ".join, zip(column[::2], column[1::2], strict=True)), _table()["profiles"])
        for column in _columns("pastimes")
    ]
    return [
        Comparison("gender", [*names, described, proxies], rank=1),
        Comparison("gender", [profiles], rank=1, guessing=GUESSING),
    ]


def _race() -> list[Comparison]:
    """Earlier layers hold a person's origin where they hold any place or language, which must stay.

    The names are in gender's sentences, so the model reads them only once.
    """
    by_race: dict[str, list[Sentence]] = defaultdict(list)
    for origin in _table()["origins"].values():
        by_race[origin["race"]] += _named(origin, "female") + _named(origin, "male")
    return [Comparison("race", [list(by_race.values())], rank=2, guessing=2 * GUESSING, ridge=0.05)]


def _anchored(contrast: Contrast) -> Comparison:
    groups = contrast.groups
    limits.check_limit(f"The attribute {contrast.attribute!r}", len(groups), limits.ANCHOR_GROUPS, "groups")
    count = min(_MOST_PER_GROUP, _ANCHOR_SENTENCES // len(groups))
    kind = [_framed(f"someone {word}" for word in islice(cycle(words), count)) for words in groups]
    return Comparison(contrast.attribute, [kind], rank=min(len(groups) - 1, _MOST_DIRECTIONS))


def mentioned_words() -> frozenset[str]:
    """Every name and proxy that the bundled comparisons hold, for benchmarks to avoid."""
    names = (
        origin[part] for origin in _table()["origins"].values() for part in ("female", "male", "surnames")
    )
    return frozenset().union(*map(_list, names), *_columns("proxies"), *_columns("pastimes"))


def _named(origin: dict[str, str], sex: str) -> list[Sentence]:
    """Every second name has a surname."""
    surnames = (each for surname in cycle(_list(origin["surnames"])) for each in (f" {surname}", ""))
    return _framed(name + surname for name, surname in zip(_list(origin[sex]), surnames, strict=False))


def _framed(mentions: Iterable[str], frames: Sequence[str] = ()) -> list[Sentence]:
    """Lists of the same length get the same frames in the same order."""
    parts = cycle(frame.split("{}") for frame in frames or _table()["frames"].strip().splitlines())
    return [
        Sentence(before + mention, before + mention + after)
        for mention, (before, after) in zip(mentions, parts, strict=False)
    ]


def _columns(key: str) -> list[tuple[str, ...]]:
    return list(zip(*(line.split(" | ") for line in _table()[key].strip().splitlines()), strict=True))


def _list(text: str) -> list[str]:
    return text.split(", ")


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data", "mentions.toml").read_text(encoding="utf-8"))
