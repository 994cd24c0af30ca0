"""The passages that a retriever indexes itself."""

import threading
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError, check_choice, import_extra
from catrag_chain.core.values import Passage
from catrag_chain.retrieval.documents import Filter, all_of
from catrag_chain.retrieval.embedders import AnyEmbedder, Vectors, as_embedder
from catrag_chain.retrieval.indexes import Index, IndexBuilder
from catrag_chain.retrieval.postings import Steps
from catrag_chain.retrieval.rerank import groups_of
from catrag_chain.retrieval.rerankers import Candidates
from catrag_chain.retrieval.scorers import BM25, Dense, Features, Scorer, Tfidf
from catrag_chain.retrieval.snapshots import Changes, Snapshot, Version
from catrag_chain.text.tokens import Tokenizer, terms

_INDEXES = ("bm25", "tfidf", "dense", "hybrid")
# Changes wait for a search, so that a run of them is indexed at once, but it never inherits more than this.
_MOST_WAITING = 256
# Each change copies the unsettled rows, and settling copies all. It starts when this share has changed, and
# goes a step further with each change. At twice the share it is done in one go.
_UNSETTLED_SHARE = 1 / 16


class Collection:
    """Passages with their groups and their index. A change reads only the passages that it changes."""

    def __init__(
        self,
        *,
        index: str | IndexBuilder,
        tokenizer: Tokenizer | None,
        embedder: AnyEmbedder | None,
        min_similarity: float,
        group_key: str | Sequence[str],
    ) -> None:
        if not callable(index):
            check_choice("index", index, _INDEXES)
        scorers: list[Scorer] = (
            [Tfidf()] if index == "tfidf" else [BM25()] if index in ("bm25", "hybrid") else []
        )
        self._tokenizer = (tokenizer or terms) if scorers else None
        self.embedder = None
        if index in ("dense", "hybrid"):
            import_extra("faiss", extra="faiss")
            self.embedder = as_embedder(embedder)
            scorers.append(Dense(min_similarity))
        elif embedder is not None:
            raise InputError(f'index={index!r} does not use an embedder. Pass index="dense" or "hybrid".')
        if not 0 <= min_similarity < 1:
            raise InputError(f"min_similarity must be from 0 to below 1, not {min_similarity!r}.")
        self._builder, self._group_key = index if callable(index) else None, group_key
        self._built: tuple[Snapshot, Index] | None = None
        self._lock = threading.Lock()
        self._current = Snapshot([], [], np.zeros(0, bool), np.arange(0), scorers)
        self._places: dict[str, int] = {}
        self._new_places = count()
        # The changes that no snapshot has yet, and those that the one being settled lacks.
        self._waiting: Changes = {}
        self._missed: Changes = {}
        self._settling: Steps[Snapshot] | None = None
        self._unsettled = 0

    def add(self, passages: Sequence[Passage], *, vectors: Vectors | None = None) -> None:
        """Add all of the passages or none. One with a known id replaces the old one."""
        _check(passages)
        if vectors is None and self.embedder and passages:
            vectors = self.embedder.passages([passage.text for passage in passages])
        features = [
            self._features(passage.text, vector)
            for passage, vector in zip(
                passages, [None] * len(passages) if vectors is None else vectors, strict=True
            )
        ]
        groups = [groups_of(passage, self._group_key) for passage in passages]
        with self._lock:
            for version in map(Version, passages, groups, features):
                self._waiting[self._places.setdefault(version.passage.id, next(self._new_places))] = version
            self._apply(least=_MOST_WAITING)

    def delete(self, ids: Iterable[str]) -> int:
        """Remove passages, and return how many there were."""
        with self._lock:
            places = [self._places.pop(id) for id in ids if id in self._places]
            self._waiting.update(dict.fromkeys(places))
            self._apply(least=_MOST_WAITING)
        return len(places)

    def snapshot(self) -> Snapshot:
        """The collection as it is now."""
        with self._lock:
            self._apply()
            return self._current

    def candidates(self, query: str, depth: int, filters: Sequence[Filter]) -> Candidates:
        """The best matches among the passages that every filter allows."""
        snapshot = self.snapshot()
        if not snapshot.live.any():
            all_of(filters)  # A mistaken filter is refused even now.
            return Candidates((), (), ())
        if self._builder:
            return snapshot.search_in(self._own_index(self._builder, snapshot), query, depth, filters)
        vector = self.embedder.query(query) if self.embedder else None
        return snapshot.search(self._features(query, vector), depth, filters)

    def _features(self, text: str, vector: Vectors | None) -> Features:
        return Features(tuple(self._tokenizer(text)) if self._tokenizer else (), vector)

    def _own_index(self, build: IndexBuilder, snapshot: Snapshot) -> Index:
        """The caller's index is of fixed texts, so the first search after a change builds it again."""
        with self._lock:
            if self._built is None or self._built[0] is not snapshot:
                self._built = snapshot, build([passage.text for passage in snapshot.contents()[0]])
            return self._built[1]

    def _apply(self, least: int = 1) -> None:
        if len(changes := self._waiting) < least:
            return
        is_first = not len(self._current.live)
        self._current, self._waiting = self._current.changed(changes), {}
        if is_first:  # These rows are settled as they come.
            return
        if self._settling:
            self._missed |= changes
        self._unsettled += len(changes)
        most = 0 if self._builder else _UNSETTLED_SHARE * len(self._places)
        if self._unsettled > most:
            self._settle(at_once=self._unsettled > 2 * most)

    def _settle(self, *, at_once: bool) -> None:
        """One snapshot is settled while later ones are searched, and then it catches up with them."""
        # Taken out, so that a step which is interrupted leads to a new start.
        steps, self._settling = self._settling, None
        if at_once or steps is None:
            steps, self._missed = self._current.settle(), {}
        try:
            next(steps)
            while at_once:
                next(steps)
        except StopIteration as done:
            self._current, self._unsettled = done.value.changed(self._missed), len(self._missed)
        else:
            self._settling = steps


def _check(passages: Sequence[Passage]) -> None:
    seen: dict[str, Passage] = {}
    for passage in passages:
        limits.check_limit(f"Passage {passage.id!r}", len(passage.text), limits.PASSAGE_CHARS)
        if seen.setdefault(passage.id, passage) != passage:
            raise InputError(f"Two different passages have the id {passage.id!r}. Give each its own.")
