"""Answering on a hosted model, where each question goes its own way and each request is paid for."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cachetools import LRUCache
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import set_config_context

from catrag_chain.chain.pipeline import Pipeline
from catrag_chain.core.daemons import DaemonPool
from catrag_chain.core.errors import InputError
from catrag_chain.core.queries import to_query
from catrag_chain.core.sending import Replies, keeping, sharing
from catrag_chain.core.values import Answer, Query
from catrag_chain.models.hosted import check_concurrency

_UNANSWERED = 10_000


class HostedAnswers:
    """Runs the pipeline on each question apart, so that a request that fails takes no other question with it.

    The replies of a question whose answer never reached the caller are kept until it is asked again.
    """

    def __init__(self, pipeline: Pipeline, concurrency: int) -> None:
        self._pipeline, self._concurrency = pipeline, concurrency
        self._unanswered: LRUCache[Query, list[Replies]] = LRUCache(_UNANSWERED)
        self._lock = threading.Lock()

    def answer(
        self, inputs: Sequence[Any], configs: Sequence[RunnableConfig], *, return_exceptions: bool = False
    ) -> list[Any]:
        """Each input's answer, or with `return_exceptions` its error."""
        limit = configs[0].get("max_concurrency")
        limit = check_concurrency(self._concurrency if limit is None else limit)
        # A malformed input is refused before anything is paid for.
        queries = [_checked(value) if return_exceptions else to_query(value) for value in inputs]
        undelivered: dict[int, tuple[Query, Replies]] = {}

        def answer_one(index: int) -> Answer | Exception:
            if isinstance(query := queries[index], Exception):
                return query
            undelivered[index] = query, self._earlier_replies(query)
            try:
                with keeping(undelivered[index][1]), set_config_context(configs[index]) as context:
                    return context.run(self._pipeline.answer, [query])[0]
            except Exception as error:
                if not return_exceptions:
                    raise
                return error

        try:
            with DaemonPool(limit) as requests, sharing(requests), DaemonPool(limit) as questions:
                indexes = range(len(queries))
                answers = questions.gather(answer_one, indexes) if len(indexes) > 1 else [answer_one(0)]
            for index in indexes:
                if isinstance(answers[index], Answer):
                    del undelivered[index]
            return answers
        finally:
            with self._lock:
                for query, replies in list(undelivered.values()):
                    self._unanswered.setdefault(query, []).append(replies)

    def _earlier_replies(self, query: Query) -> Replies:
        with self._lock, suppress(KeyError):
            *others, last = self._unanswered.pop(query)
            if others:
                self._unanswered[query] = others
            return last
        return Replies()


def _checked(value: Any) -> Query | Exception:
    try:
        return to_query(value)
    except InputError as error:
        return error
