"""Remembering where conversations left off, so that a turn costs time for its new messages alone."""

from collections.abc import Callable, Hashable, Sequence
from threading import Lock
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

T = TypeVar("T")

# In characters of text. Past it, the least recently used entries are dropped.
CAPACITY = 4_000_000
# What an entry counts for, and each of its items, besides the text.
OVERHEAD, _ITEM_OVERHEAD = 1_000, 100


class Prefixes(Generic[T]):
    """The state at the end of each recent conversation, kept in this process's memory."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._entries: LRUCache[Hashable, tuple[Sequence[Any], T, int]] = LRUCache(
            CAPACITY, getsizeof=lambda entry: entry[2]
        )

    def longest(self, key: Callable[[int], Hashable], items: Sequence[Any]) -> tuple[int, T | None]:
        """How many of a conversation's first items have been seen before, and the state after them.

        Args:
            key: For a count of items, something that tells most conversations of that length apart.
        """
        for count in range(len(items), 0, -1):
            found = key(count)
            with self._lock:
                entry = self._entries.get(found)
                if entry and _are_equal(entry[0], items[:count]):
                    # The longer conversation is about to take its place.
                    return count, (self._entries.pop(found) if count < len(items) else entry)[1]
        return 0, None

    def put(self, key: Hashable, items: Sequence[Any], state: T, *, characters: int) -> None:
        size = characters + OVERHEAD + _ITEM_OVERHEAD * len(items)
        if size <= CAPACITY:
            with self._lock:
                self._entries[key] = items, state, size


def _are_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    try:
        return first == second
    except ValueError:
        # A tool's artifact may be an array or a data frame, whose comparison has no truth value.
        return False
