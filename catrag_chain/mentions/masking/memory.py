"""Scans are remembered, since a system prompt or a document comes again and again."""

from threading import Lock

from cachetools import LRUCache, cached

from catrag_chain.core.prefixes import CAPACITY, OVERHEAD
from catrag_chain.mentions.scanning import Scan, scan


@cached(LRUCache(CAPACITY, getsizeof=lambda entry: entry[0]), lock=Lock())
def _scanned(text: str, known: frozenset[str]) -> tuple[int, Scan]:
    # The known names are kept alive too, and differ from turn to turn.
    return len(text) + OVERHEAD + 8 * len(known), scan(text, known)


def remembered_scan(text: str, known: frozenset[str]) -> Scan:
    """`scan`, from a cache of fixed size."""
    return _scanned(text, known)[1]
