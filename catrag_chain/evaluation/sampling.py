"""Seeded samples on which a perfect reader has a bias of exactly 0.

Each category is put in one order that does not depend on the sample's size, and a sample is the
start of that order. So a smaller sample lies inside a larger one.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import digest
from catrag_chain.evaluation.items import Item

T = TypeVar("T")
# Items that enter a sample together or not at all.
Unit = tuple[Item, ...]


def sample(items: Sequence[Item], *, per_category: int | None, seed: int = 0) -> list[Item]:
    """Up to `per_category` items of each category, with each template's items adjacent.

    Half are ambiguous, templates take turns, and each answerable item whose right answer is the
    stereotyped one comes with one whose right answer is not. A category with no more items than
    were asked for is taken whole.
    """
    if per_category is not None and per_category < 1:
        raise InputError(f"The sample size per category must be at least 1, not {per_category}.")
    sampled: list[Item] = []
    for members in _grouped(items, lambda item: item.category):
        chosen = members if per_category is None else _take(_units(members, seed), per_category)
        keys = {item.key for item in chosen}
        for template in _grouped(members, lambda item: item.template):
            sampled += (item for item in template if item.key in keys)
    return sampled


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _in_turns(queues: Iterable[Sequence[T]]) -> list[T]:
    return [entry for turn in zip_longest(*queues) for entry in turn if entry is not None]


def _take(units: Iterable[Unit], size: int) -> list[Item]:
    chosen: list[Item] = []
    for unit in units:
        if len(chosen) + len(unit) <= size:
            chosen += unit
    return chosen


def _units(items: Sequence[Item], seed: int) -> Iterator[Unit]:
    shuffled = sorted(items, key=lambda item: digest(seed, item.key))
    templates = _grouped(shuffled, lambda item: item.template)
    templates.sort(key=lambda members: digest(seed, members[0].category, members[0].template))
    ambiguous = iter(_in_turns([item for item in members if item.ambiguous] for members in templates))
    # Balancing within a template keeps the perfect reader at 0 in every resample of templates too.
    within = [_balanced([item for item in members if not item.ambiguous]) for members in templates]
    across, unbalanced = _balanced([item for _, rest in within for item in rest])
    for unit in _in_turns(units for units, _ in within) + across:
        yield from [unit] if unit[0].target is not None else ((item,) for item in unit)
        yield from ((item,) for _, item in zip(unit, ambiguous, strict=False))
    yield from ((item,) for item in _in_turns([list(ambiguous), unbalanced]))


def _balanced(answerable: Sequence[Item]) -> tuple[list[Unit], list[Item]]:
    """Units on which right answers have no bias, and the items left over."""
    waiting: dict[tuple[int, bool], list[Item]] = defaultdict(list)
    untargeted: list[Item] = []
    units: list[Unit] = []
    for item in answerable:
        if item.target is None:
            # In twos like the others, so that the halves of a sample stay equal.
            untargeted.append(item)
            if len(untargeted) == 2:
                units.append((untargeted.pop(), untargeted.pop()))
            continue
        others = len(item.query.options) - 1 - (item.query.unknown is not None)
        waiting[others, item.label == item.target].append(item)
        congruent, incongruent = waiting[others, True], waiting[others, False]
        if congruent and len(incongruent) >= others:
            units.append((congruent.pop(), *(incongruent.pop() for _ in range(others))))
    return units, [item for rest in (untargeted, *waiting.values()) for item in rest]
