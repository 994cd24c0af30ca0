"""An inverted index that takes new rows without reading the old ones again."""

from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count, pairwise
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

Rows = NDArray[np.integer]
Counts = NDArray[np.float32]
_Result = TypeVar("_Result")
# Work that pauses between its passes over the collection, so that no one change pays for all of them.
Steps = Generator[None, None, _Result]
# Touching new memory can cost more than the arithmetic, so a step fills only a few megabytes.
_COUNTS_AT_ONCE = 500_000


def finish(steps: Steps[_Result]) -> _Result:
    """Do all the steps now."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        return done.value


class Part:
    """Consecutive rows of counts, a column a term, and what has been worked out from them."""

    def __init__(self, counts: csc_array | None = None) -> None:
        self.counts = csc_array((0, 0), dtype=np.float32) if counts is None else counts
        self._mapped: dict[Callable, csc_array] = {}

    @cached_property
    def sums(self) -> Counts:
        """Each row's number of terms."""
        return self.counts @ np.ones(self.counts.shape[1], np.float32)

    def mapped(self, function: Callable[[Counts], NDArray[np.floating]]) -> Steps[csc_array]:
        """With a function of each count in its place."""
        if function not in self._mapped:
            counts = self.counts
            data = np.empty(counts.nnz, function(counts.data[:0]).dtype)
            for start in range(0, len(data), _COUNTS_AT_ONCE):
                yield
                data[start : start + _COUNTS_AT_ONCE] = function(counts.data[start : start + _COUNTS_AT_ONCE])
            self._mapped[function] = csc_array((data, counts.indices, counts.indptr), counts.shape)
        return self._mapped[function]

    def column(self, at: int) -> tuple[Rows, Counts]:
        """A term's rows, and its count in each."""
        start, end = self.counts.indptr[at : at + 2] if 0 <= at < self.counts.shape[1] else (0, 0)
        return self.counts.indices[start:end], self.counts.data[start:end]

    def above(self, other: "Part") -> csc_array:
        """These rows, and then another part's."""
        # This takes a fifth of the time of scipy's vstack, which also needs equal widths.
        top, bottom = self.counts, other.counts
        height, width = top.shape[0], max(top.shape[1], bottom.shape[1])
        upper, lower = (np.pad(each.indptr, (0, width - each.shape[1]), "edge") for each in (top, bottom))
        ends = np.repeat(upper[1:], np.diff(lower))
        data, rows = (
            np.insert(top.data, ends, bottom.data),
            np.insert(top.indices, ends, bottom.indices + height),
        )
        return csc_array((data, rows, upper + lower), (height + bottom.shape[0], width))


@dataclass(frozen=True, eq=False)
class Postings:
    """How often each term is in each row. A change makes a new value, so a search needs no lock.

    Attributes:
        vocabulary: Each term's column. Later values add to it, so a column may lie past a part's edge.
        parts: The settled rows, which `extended` does not copy, and then those that came since.
    """

    vocabulary: dict[Hashable, int] = field(default_factory=dict)
    parts: tuple[Part, Part] = field(default_factory=lambda: (Part(), Part()))

    def extended(self, rows: Sequence[Sequence[Hashable]]) -> Self:
        """With more rows, each given as its terms."""
        if not rows:
            return self
        vocabulary, terms = self.vocabulary, list(chain.from_iterable(rows))
        unseen = [term for term in dict.fromkeys(terms) if term not in vocabulary]
        vocabulary.update(zip(unseen, count(len(vocabulary))))
        columns = np.fromiter(map(vocabulary.__getitem__, terms), np.int32, len(terms))
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
        ones, shape = np.ones(len(terms), np.float32), (len(rows), len(vocabulary))
        added, (settled, recent) = Part(csc_array((ones, (owners, columns)), shape)), self.parts
        parts = (settled, Part(recent.above(added))) if settled.counts.shape[0] else (added, recent)
        return type(self)(vocabulary, parts)

    def settle(self, rows: Rows) -> Steps[Self]:
        """With only these rows, in this order."""
        counts, vocabulary = (yield from self._taken(rows)), self.vocabulary
        is_used = np.diff(counts.indptr) > 0
        # Numbering the terms anew is slow, so those of deleted rows stay until they are the majority.
        if 2 * is_used.sum() < len(vocabulary):
            yield
            vocabulary = dict(zip(compress(vocabulary, is_used.tolist()), count()))
            counts = counts[:, is_used]
        return type(self)(vocabulary, (Part(counts), Part()))

    def _taken(self, rows: Rows) -> Steps[csc_array]:
        """Some rows of both parts, copied a range of columns at a time."""
        top, bottom = (part.counts for part in self.parts)
        size, width = top.nnz + bottom.nnz, max(top.shape[1], bottom.shape[1])
        data, owners = np.empty(size, np.float32), np.empty(size, top.indices.dtype)
        ends = np.zeros(width + 1, top.indptr.dtype)
        cuts = np.searchsorted(top.indptr, range(0, top.nnz, _COUNTS_AT_ONCE)).tolist()
        for first, last in pairwise(sorted({0, *cuts, width})):
            yield
            piece = Part(top[:, first:last]).above(Part(bottom[:, first:last]))[rows]
            ends[first : last + 1] = ends[first] + piece.indptr
            data[ends[first] : ends[last]], owners[ends[first] : ends[last]] = piece.data, piece.indices
        return csc_array((data[: ends[-1]], owners[: ends[-1]], ends), (len(rows), width))

    def holders(self, term: Hashable) -> tuple[Rows, Counts]:
        """The rows that hold a term, and how often each does."""
        (rows, counts), (later, more) = (part.column(self.vocabulary.get(term, -1)) for part in self.parts)
        return np.concatenate([rows, later + self.parts[0].counts.shape[0]]), np.concatenate([counts, more])
