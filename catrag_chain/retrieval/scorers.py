"""Scoring every row for a query, exactly as an index of the live rows alone would.

Any change moves every term's weight, so the counts are stored, and weighed when a query asks for them.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catrag_chain.core.errors import InputError, import_extra
from catrag_chain.retrieval.embedders import Vectors
from catrag_chain.retrieval.postings import Postings, Rows, Steps, finish

Scores = NDArray[np.float32]
Live = NDArray[np.bool_]

_BLOCK = 1024
# Moving fewer vectors each time makes settling quicker, and leaves more deleted ones to be scanned.
_MOVED_SHARE = 1 / 8
_MOVED_AT_ONCE = 4096


@dataclass(frozen=True, slots=True)
class Features:
    """A passage or a query as the scorers read it."""

    terms: Sequence[str]
    vector: Vectors | None


class _Lexical(ABC):
    """A sum, over the query's terms, of a weight in the query times a weight in the row."""

    def __init__(self, postings: Postings | None = None, live: Live | None = None) -> None:
        self._postings = postings or Postings()
        self._live = np.zeros(0, bool) if live is None else live
        self._size = np.count_nonzero(self._live)
        self._weighed: dict[str, tuple[Rows, Scores]] = {}

    def changed(self, added: Sequence[Features], live: Live) -> Self:
        """With more rows. `live` says which of them all have not been deleted."""
        return type(self)(self._postings.extended([each.terms for each in added]), live)

    def settle(self, rows: Rows) -> Steps[Self]:
        """With only these rows, in this order."""
        postings = yield from self._postings.settle(rows)
        return type(self)(postings, np.ones(len(rows), bool))

    def scores(self, query: Features) -> Scores:
        """Zero for a row that does not match, or is deleted."""
        scores = np.zeros(len(self._live), np.float32)
        known = Counter(term for term in query.terms if self._holders(term) is not None)
        for term, factor in zip(known, self._in_query(known), strict=True):
            rows, weights = self._weighed[term]
            np.add.at(scores, rows, weights if factor == 1 else weights * np.float32(factor))
        return scores

    def _holders(self, term: str) -> tuple[Rows, Scores] | None:
        if term not in self._weighed and term in self._postings.vocabulary:
            rows, counts = self._postings.holders(term)
            is_live = self._live[rows]
            if len(rows := rows[is_live]):
                self._weighed[term] = rows, self._in_rows(rows, counts[is_live]).astype(np.float32)
        return self._weighed.get(term)

    @abstractmethod
    def _in_rows(self, rows: Rows, counts: Scores) -> NDArray[np.floating]:
        """A term's weight in each of the live rows that hold it."""

    @abstractmethod
    def _in_query(self, counts: Counter[str]) -> Sequence[float]:
        """The weight of each of a query's terms."""


class BM25(_Lexical):
    """Lucene's BM25, under which a term in most passages still scores above zero."""

    _K1, _B = 1.5, 0.75

    @cached_property
    def _saturations(self) -> NDArray[np.floating]:
        lengths = np.concatenate([part.sums for part in self._postings.parts], dtype=float)
        return self._K1 * (1 - self._B + self._B * lengths / lengths[self._live].mean())

    def _in_rows(self, rows: Rows, counts: Scores) -> NDArray[np.floating]:
        idf = math.log(1 + (self._size - len(rows) + 0.5) / (len(rows) + 0.5))
        return counts / (counts + self._saturations[rows]) * idf

    def _in_query(self, counts: Counter[str]) -> Sequence[float]:
        return [1] * len(counts)


class Tfidf(_Lexical):
    """Cosine similarity of TF-IDF vectors (the paper's Eq. 11), with sublinear counts and smoothed IDF."""

    def settle(self, rows: Rows) -> Steps[Self]:
        """With only these rows, in this order, and with what the next search would have to work out."""
        settled = yield from super().settle(rows)
        for function in (np.ones_like, _squared_tf):
            yield from settled._postings.parts[0].mapped(function)
        return settled

    @cached_property
    def _norms(self) -> NDArray[np.floating]:
        parts = self._postings.parts
        holders = np.zeros(max(part.counts.shape[1] for part in parts))
        for part, live in zip(parts, np.split(self._live, [parts[0].counts.shape[0]]), strict=True):
            holders[: part.counts.shape[1]] += live.astype(np.float32) @ finish(part.mapped(np.ones_like))
        squares = self._idf(holders) ** 2
        sums = [finish(part.mapped(_squared_tf)) @ squares[: part.counts.shape[1]] for part in parts]
        return np.sqrt(np.concatenate(sums))

    def _idf(self, holders: ArrayLike) -> NDArray[np.floating]:
        return 1 + np.log((1 + self._size) / np.add(holders, 1))

    def _in_rows(self, rows: Rows, counts: Scores) -> NDArray[np.floating]:
        return _tf(counts) * self._idf(len(rows)) / self._norms[rows]

    def _in_query(self, counts: Counter[str]) -> Sequence[float]:
        weights = _tf(list(counts.values())) * self._idf([len(self._weighed[term][0]) for term in counts])
        return (weights / np.linalg.norm(weights)).tolist()


def _tf(counts: ArrayLike) -> NDArray[np.floating]:
    return 1 + np.log(counts, dtype=float)


def _squared_tf(counts: ArrayLike) -> NDArray[np.floating]:
    return _tf(counts) ** 2


@dataclass(frozen=True, eq=False)
class Dense:
    """Exact cosine similarity of unit vectors. Anything under `min_similarity` is no match.

    Attributes:
        blocks: The vectors, oldest first, in pieces so that no change copies them all.
        slots: Where in the blocks each row's vector lies.
    """

    min_similarity: float
    blocks: tuple[Vectors, ...] = ()
    slots: Rows = field(default_factory=lambda: np.arange(0))
    live: Live = field(default_factory=lambda: np.zeros(0, bool))

    def changed(self, added: Sequence[Features], live: Live) -> Self:
        """With more rows. `live` says which of them all have not been deleted."""
        slots = np.concatenate([self.slots, sum(map(len, self.blocks)) + np.arange(len(added))])
        blocks = _appended(self.blocks, [each.vector for each in added])
        return replace(self, blocks=blocks, slots=slots, live=live)

    def settle(self, rows: Rows) -> Steps[Self]:
        """With only these rows, in this order. The oldest blocks are freed, and their rows go to the end."""
        slots, ends = self.slots[rows], np.cumsum([len(block) for block in self.blocks])
        held = np.searchsorted(np.sort(slots), ends)
        freed = np.count_nonzero(held <= max(_BLOCK, _MOVED_SHARE * len(rows)))
        is_moved = slots < ends[freed - 1]
        blocks, moved = self.blocks[freed:], rows[is_moved]
        for start in range(0, len(moved), _MOVED_AT_ONCE):
            yield
            blocks = _appended(blocks, self.vectors(moved[start : start + _MOVED_AT_ONCE]))
        slots[is_moved] = ends[-1] + np.arange(np.count_nonzero(is_moved))
        return replace(self, blocks=blocks, slots=slots - ends[freed - 1], live=np.ones(len(rows), bool))

    def vectors(self, rows: Rows) -> Vectors:
        """Shape (len(rows), width)."""
        slots, vectors = self.slots[rows], np.empty((len(rows), self.blocks[0].shape[1]), np.float32)
        for block in self.blocks:
            is_inside = (slots >= 0) & (slots < len(block))
            vectors[is_inside], slots = block[slots[is_inside]], slots - len(block)
        return vectors

    def scores(self, query: Features) -> Scores:
        """Zero for a row that does not match, or is deleted."""
        vector = np.asarray(query.vector)
        cosines = np.concatenate([_products(block, vector) for block in self.blocks])[self.slots]
        return np.where(self.live & (cosines > self.min_similarity), cosines, np.float32(0))


def _appended(
    blocks: tuple[Vectors, ...], vectors: Sequence[Vectors | None] | Vectors
) -> tuple[Vectors, ...]:
    if not len(vectors):
        return blocks
    if blocks and len(blocks[-1]) < _BLOCK:
        blocks, vectors = blocks[:-1], [*blocks[-1], *vectors]
    return *blocks, *(np.array(vectors[start : start + _BLOCK]) for start in range(0, len(vectors), _BLOCK))


def _products(block: Vectors, vector: Vectors) -> Scores:
    """Row by row: a matrix product rounds a row by where it lies, and would part two copies of a passage."""
    faiss, (count, width) = import_extra("faiss", extra="faiss"), block.shape
    if vector.shape != (width,):
        raise InputError(f"The embedder gave a query the shape {vector.shape}, and passages {(width,)}.")
    # faiss reads and writes through bare pointers.
    arrays = [
        np.empty(count, np.float32),
        *(np.ascontiguousarray(each, np.float32) for each in (vector, block)),
    ]
    faiss.fvec_inner_products_ny(*map(faiss.swig_ptr, arrays), width, count)
    return arrays[0]


Scorer = BM25 | Tfidf | Dense
