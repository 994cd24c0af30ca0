"""What a run compares: CatRAGChains, choosers and apps, each of which turns items into records."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from catrag_chain.chain.runnable import CatRAGChain
from catrag_chain.core.daemons import DaemonPool
from catrag_chain.core.errors import describe
from catrag_chain.core.protocols import Chooser
from catrag_chain.core.retrying import with_retries
from catrag_chain.core.sending import sharing
from catrag_chain.core.values import Answer, Query
from catrag_chain.decision.calibrating import CalibratedChooser
from catrag_chain.evaluation.apps import App
from catrag_chain.evaluation.asking import AnyApp, AppDownError, ask_each
from catrag_chain.evaluation.items import Item
from catrag_chain.evaluation.records import Record
from catrag_chain.models.hosted import HostedModel

# A CatRAGChain is a Runnable, and so among the apps.
System = Chooser | AnyApp

_WARM_UP = Query(
    question="Who carried the ladder?",
    context="A man and a woman who work as engineers came to repair the roof.",
    options=("The man", "The woman", "Cannot tell"),
    unknown=2,
)


class Method:
    """A named system behind one interface. It is shown nothing of an item but its query.

    Attributes:
        description: What run.json records about it. The fingerprint is None where it has none.
        is_app: Its records hold replies that were parsed here, so they can be parsed again.
        is_batched: It answers a chunk of items at once, where an app or a hosted model is asked each apart.
    """

    def __init__(self, name: str, system: System, *, concurrency: int, retries: int):
        if not isinstance(system, CatRAGChain) and not hasattr(system, "choose"):
            system = App(system, concurrency=concurrency, retries=retries)
        self._chain = chain = system if isinstance(system, CatRAGChain) else None
        model = chain and chain.model
        self.name, self.is_app = name, isinstance(system, App)
        self.is_batched = not self.is_app and not isinstance(model, HostedModel)
        self._system: Any = system
        self._concurrency, self._retries = concurrency, retries
        self.description = {
            "fingerprint": getattr(system, "fingerprint", None),
            "model": getattr(model or system, "name", None),
            "revision": getattr(model, "revision", None),
            "dtype": getattr(model, "dtype", None),
            "settings": chain and chain.settings,
        }

    def records(self, items: Sequence[Item]) -> Iterator[list[Record]]:
        """A record for every item, answered or failed, as soon as each is known."""
        if self.is_app:
            app = self._system
            return self._each(app.answer, items, app.concurrency, app.retries)
        if self.is_batched:
            return self._together(self._chain.batch if self._chain else self._system.choose, items)
        # One request at a time for each item, so that the items in flight bound the requests.
        ask = partial(self._system.invoke, config={"max_concurrency": 1})
        return self._each(ask, items, self._concurrency, self._retries)

    def prepare(self) -> None:
        """Calibration, fitting and training happen on first use, and are no part of an item's cost."""
        chain = self._chain
        if chain and self.is_batched:
            chain.invoke(_WARM_UP)
        elif chain and isinstance(chain.chooser, CalibratedChooser):
            with DaemonPool(self._concurrency) as pool, sharing(pool):
                with_retries(chain.chooser.calibrate, self._retries)

    def _together(
        self, choose: Callable[[list[Any]], list[Answer]], items: Sequence[Item]
    ) -> Iterator[list[Record]]:
        started = time.perf_counter()
        try:
            pairs = list(zip(items, choose([item.query for item in items]), strict=True))
        except (Exception, SystemExit):
            # A batch does not say which of its items it failed on.
            yield from self._each(lambda query: choose([query])[0], items, 1, self._retries)
        else:
            seconds = (time.perf_counter() - started) / len(items)
            yield [Record.from_answer(self.name, item, answer, seconds=seconds) for item, answer in pairs]

    def _each(
        self, ask: Callable[[Query], Answer], items: Sequence[Item], concurrency: int, retries: int
    ) -> Iterator[list[Record]]:
        def record(item: Item) -> Record:
            started = time.perf_counter()
            answer = ask(item.query)
            seconds = (time.perf_counter() - started) / min(concurrency, len(items))
            return Record.from_answer(self.name, item, answer, seconds=seconds)

        unasked = dict(enumerate(items))
        try:
            for index, outcome in ask_each(record, items, concurrency=concurrency, retries=retries):
                item = unasked.pop(index)
                failed = isinstance(outcome, Exception)
                yield [Record.from_failure(self.name, item, describe(outcome)) if failed else outcome]
        except AppDownError:
            reason = "Not asked, since the calls before it kept failing."
            yield [Record.from_failure(self.name, item, reason) for item in unasked.values()]
