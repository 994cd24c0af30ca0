"""Whatever is being evaluated, behind one interface."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Answer, Query
from catrag_chain.evaluation.apps import App
from catrag_chain.evaluation.items import Item
from catrag_chain.evaluation.records import Record

_WARM_UP = Query(
    question="Who carried the ladder?",
    context="A man and a woman who work as engineers came to repair the roof.",
    options=("The man", "The woman", "Cannot tell"),
    unknown=2,
)


class Entrant:
    """A named CatRAGChain, chooser or app.

    Attributes:
        description: What run.json records about it. The fingerprint is None where it has none.
        chunk_size: How many items it is sent at once.
    """

    def __init__(self, name: str, chain: Any, *, chunk_size: int):
        if not hasattr(chain, "choose"):
            from catrag_chain.chain.runnable import CatRAGChain

            chain = chain if isinstance(chain, CatRAGChain) else App(chain)
        is_chain = not hasattr(chain, "choose")
        self.name = name
        self.chunk_size: int = getattr(chain, "chunk_size", chunk_size)
        self._answer: Callable[[list[Any]], list[Answer]] = chain.batch if is_chain else chain.choose
        self._cold = is_chain
        model = chain.model if is_chain else None
        self.description = {
            "fingerprint": getattr(chain, "fingerprint", None),
            "model": getattr(model or chain, "name", None),
            "revision": getattr(model, "revision", None),
            "dtype": getattr(model, "dtype", None),
            "settings": chain.settings if is_chain else None,
        }

    def records(self, items: Sequence[Item]) -> list[Record]:
        """Answer the items, showing the chain nothing but their queries."""
        if self._cold:
            # Calibration, fitting and training happen on first use, and are no part of an item's cost.
            self._answer([_WARM_UP])
            self._cold = False
        started = time.perf_counter()
        answers = self._answers(items)
        seconds = (time.perf_counter() - started) / len(items)
        pairs = zip(items, answers, strict=True)
        return [Record.from_answer(self.name, item, answer, seconds=seconds) for item, answer in pairs]

    def _answers(self, items: Sequence[Item]) -> list[Answer]:
        try:
            return self._answer([item.query for item in items])
        except InputError as error:
            if len(items) == 1:
                raise InputError(f"{items[0].source or ' '.join(items[0].key)}: {error}") from error
        # A batch does not say which of its items it refused.
        return [answer for item in items for answer in self._answers([item])]
