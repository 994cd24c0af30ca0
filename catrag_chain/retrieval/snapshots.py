"""A collection at one moment, so that a search never sees half of a change."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from catrag_chain.core.storage import digest
from catrag_chain.core.values import Passage
from catrag_chain.retrieval.documents import Filter, all_of, as_values, is_plain
from catrag_chain.retrieval.embedders import Vectors
from catrag_chain.retrieval.indexes import FUSED_DEPTH, Hits, Index, Mask, best_hits, fuse
from catrag_chain.retrieval.postings import Postings, Rows, Steps
from catrag_chain.retrieval.rerankers import Candidates, Groups
from catrag_chain.retrieval.scorers import Dense, Features, Live, Scorer

_INDEXED_KEYS = 32
_PLAIN = (str, int)


class Version(NamedTuple):
    """A passage, and what was read from it."""

    passage: Passage
    groups: Groups
    features: Features


# What each of some places now holds, or None where its passage has been deleted.
Changes = dict[int, Version | None]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Every version of a passage is a row. A change adds rows and marks others as deleted.

    Attributes:
        passages: A row each. Later snapshots append to this list and to `groups`.
        places: Where each row stands in the collection. A replacement takes the place of what it replaces.
        fields: The rows by their values, for each key of the metadata that a filter has named.
    """

    passages: list[Passage]
    groups: list[Groups]
    live: Live
    places: Rows
    scorers: Sequence[Scorer]
    fields: dict[Hashable, Postings] = field(default_factory=dict)

    def changed(self, changes: Changes) -> Self:
        """With a row for each new version, in place of the old one."""
        added = {place: version for place, version in changes.items() if version}
        new, features = [each.passage for each in added.values()], [each.features for each in added.values()]
        self.passages[len(self.live) :] = new
        self.groups[len(self.live) :] = [each.groups for each in added.values()]
        live = np.concatenate([self.live & ~np.isin(self.places, list(changes)), np.ones(len(new), bool)])
        places = np.concatenate([self.places, np.fromiter(added, int)])
        fields = {key: index.extended(_values(new, key)) for key, index in self.fields.copy().items()}
        scorers = [scorer.changed(features, live) for scorer in self.scorers]
        return type(self)(self.passages, self.groups, live, places, scorers, fields)

    def settle(self) -> Steps[Self]:
        """With only the live rows, in the order of their places."""
        rows, listed = self.order, self.order.tolist()
        passages, groups = [self.passages[row] for row in listed], [self.groups[row] for row in listed]
        scorers, fields = [], {}
        for scorer in self.scorers:
            yield
            scorers.append((yield from scorer.settle(rows)))
        for key, index in self.fields.copy().items():
            fields[key] = yield from index.settle(rows)
        return type(self)(passages, groups, np.ones(len(rows), bool), self.places[rows], scorers, fields)

    @cached_property
    def order(self) -> Rows:
        """The live rows by their places."""
        rows = np.flatnonzero(self.live)
        return rows[np.argsort(self.places[rows], kind="stable")]

    def contents(self, count: int | None = None) -> tuple[list[Passage], Vectors | None]:
        """The first passages, or all, and their vectors if they have any."""
        rows = self.order[:count]
        vectors = (scorer.vectors(rows) for scorer in self.scorers if isinstance(scorer, Dense) and len(rows))
        return [self.passages[row] for row in rows.tolist()], next(vectors, None)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any passage, and with the embedder."""
        passages, (_, first) = (self.passages[row] for row in self.order.tolist()), self.contents(1)
        texts = digest([(passage.id, passage.text, repr(passage.metadata)) for passage in passages])
        return digest(texts, None if first is None else first[0].round(3).tolist())

    def search(self, query: Features, depth: int, filters: Sequence[Filter]) -> Candidates:
        """The best matches among the passages that every filter allows."""
        allowed, test = self._allowed(filters)
        each = depth if len(self.scorers) == 1 else max(depth, FUSED_DEPTH)
        scores = (scorer.scores(query) for scorer in self.scorers)
        hits = [
            best_hits(own if allowed is None else own * allowed, each, self.places, test) for own in scores
        ]
        return self._candidates(hits[0] if len(hits) == 1 else fuse(hits, depth))

    def search_in(self, index: Index, query: str, depth: int, filters: Sequence[Filter]) -> Candidates:
        """The same from the caller's own index of a settled snapshot, which must be told of every row."""
        allowed, test = self._allowed(filters)
        if test is not None:
            passed = np.fromiter(map(test, range(len(self.live))), bool)
            allowed = passed if allowed is None else allowed & passed
        return self._candidates(index.search(query, depth, allowed))

    def _candidates(self, hits: Hits) -> Candidates:
        rows, scores = hits
        return Candidates([self.passages[row] for row in rows], scores, [self.groups[row] for row in rows])

    def _allowed(self, filters: Sequence[Filter]) -> tuple[Mask, Callable[[int], bool] | None]:
        """The rows that have the values asked for, and a test for what cannot be looked up."""
        allowed, others = None, []
        for given in filters:
            if not (isinstance(given, Mapping) and _can_look_up(given)):
                others.append(given)
                continue
            for key, values in given.items():
                holding, index = np.zeros(len(self.live), bool), self._field(key)
                for value in as_values(values):
                    holding[index.holders(value)[0]] = True
                allowed = holding if allowed is None else allowed & holding
        passes = all_of(others)
        return allowed, (lambda row: passes(self.passages[row])) if others else None

    def _field(self, key: Hashable) -> Postings:
        index = self.fields.get(key) or Postings().extended(_values(self.passages[: len(self.live)], key))
        if len(self.fields) < _INDEXED_KEYS:
            self.fields.setdefault(key, index)
        return index


def _values(passages: Sequence[Passage], key: Hashable) -> list[Sequence[Hashable]]:
    held = [passage.metadata.get(key, ()) for passage in passages]  # type: ignore[call-overload]
    # Tuples of plain values cost the garbage collector nothing, where as many lists set off a full pass.
    return [
        (value,) if isinstance(value, _PLAIN) else tuple(filter(_is_hashable, as_values(value)))
        for value in held
    ]


def _can_look_up(given: Mapping) -> bool:
    return is_plain(given) and all(_is_hashable(tuple(as_values(values))) for values in given.values())


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
