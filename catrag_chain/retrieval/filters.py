"""Metadata filters."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.documents import Document

from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Passage
from catrag_chain.retrieval.documents import to_document

Filter = Mapping[str, Any] | Callable[[Document], bool]


def _values(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def is_plain(filter: object) -> bool:
    """Whether a filter maps keys to values, with none of a store's operators."""
    return isinstance(filter, Mapping) and not any(
        isinstance(value, Mapping) or str(key).startswith("$") for key, value in filter.items()
    )


def as_predicate(filter: Filter) -> Callable[[Passage], bool]:
    """A test of passages, from a function of a Document or a mapping of metadata.

    Every key of a mapping must be present and match. A list, on either side, matches by any item.
    """
    if callable(filter):
        return lambda passage: bool(filter(to_document(passage)))
    if not is_plain(filter):
        raise InputError(
            f"Cannot filter by {filter!r:.80}. "
            "Give {key: value}, {key: [values]} or a function of a Document."
        )
    wanted = {key: _values(value) for key, value in filter.items()}
    return lambda passage: all(
        key in passage.metadata and any(value in values for value in _values(passage.metadata[key]))
        for key, values in wanted.items()
    )
