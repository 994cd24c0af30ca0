"""Showing callbacks and tracers the messages that the model really receives.

LangChain announces a run before it calls `_generate` or `_stream`. So each way in prepares the request
first, passes on the prepared messages, and carries the rest down as an argument.
"""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.load import dumps
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

from catrag_chain.core.storage import digest
from catrag_chain.integrations.requests import Request

PREPARED = "catrag_prepared"
# What `generate` takes for itself, and never passes to the model.
_RUN_OPTIONS = ("tags", "metadata", "run_name", "run_id")


@dataclass(frozen=True)
class _Prepared:
    request: Request = field(repr=False)
    originals: list[BaseMessage] = field(repr=False)

    def originals_key(self) -> str:
        return digest(dumps([message.model_copy(update={"id": None}) for message in self.originals]))


class TracedAsSent(BaseChatModel):
    """A chat model whose runs start with the messages that `_request` makes of the app's."""

    @abstractmethod
    def _request(
        self, messages: list[BaseMessage], stop: list[str] | None, kwargs: dict[str, Any]
    ) -> Request:
        """The request to send, which is `kwargs[PREPARED].request` if that is there."""

    async def _arequest(
        self, messages: list[BaseMessage], stop: list[str] | None, kwargs: dict[str, Any]
    ) -> Request:
        if PREPARED in kwargs:
            return kwargs[PREPARED].request
        return await asyncio.to_thread(self._request, messages, stop, kwargs)

    def generate(
        self, messages: list[list[BaseMessage]], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        results = []
        for index, conversation in enumerate(messages):
            sent, carried = self._carrying(conversation, stop, _own_run(kwargs, index))
            results.append(super().generate([sent], stop, callbacks, **carried))
        return self._joined(results)

    async def agenerate(
        self, messages: list[list[BaseMessage]], stop: Any = None, callbacks: Any = None, **kwargs: Any
    ) -> LLMResult:
        generate = super().agenerate

        async def run(index: int, conversation: list[BaseMessage]) -> LLMResult:
            sent, carried = await asyncio.to_thread(
                self._carrying, conversation, stop, _own_run(kwargs, index)
            )
            return await generate([sent], stop, callbacks, **carried)

        return self._joined(await asyncio.gather(*(run(*each) for each in enumerate(messages))))

    def stream(self, input: Any, config: Any = None, *, stop: Any = None, **kwargs: Any) -> Iterator[Any]:
        sent, carried = self._carrying(self._convert_input(input).to_messages(), stop, kwargs)
        yield from super().stream(sent, config, stop=stop, **carried)

    async def astream(
        self, input: Any, config: Any = None, *, stop: Any = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        sent, carried = await asyncio.to_thread(
            self._carrying, self._convert_input(input).to_messages(), stop, kwargs
        )
        async with aclosing(super().astream(sent, config, stop=stop, **carried)) as chunks:  # type: ignore[type-var]
            async for chunk in chunks:
                yield chunk

    def _chat_model_stream_v3(
        self, input: Any, config: Any = None, *, stop: Any = None, **kwargs: Any
    ) -> Any:
        sent, carried = self._carrying(self._convert_input(input).to_messages(), stop, kwargs)
        return super()._chat_model_stream_v3(sent, config, stop=stop, **carried)

    async def _achat_model_stream_v3(
        self, input: Any, config: Any = None, *, stop: Any = None, **kwargs: Any
    ) -> Any:
        sent, carried = await asyncio.to_thread(
            self._carrying, self._convert_input(input).to_messages(), stop, kwargs
        )
        return await super()._achat_model_stream_v3(sent, config, stop=stop, **carried)

    def _get_invocation_params(self, stop: list[str] | None = None, **kwargs: Any) -> dict[str, Any]:
        # Schemas may name people too.
        sent = kwargs.pop(PREPARED).request.arguments if PREPARED in kwargs else {}
        return super()._get_invocation_params(stop, **{name: sent.get(name, kwargs[name]) for name in kwargs})

    def _carrying(
        self, messages: list[BaseMessage], stop: Any, kwargs: dict[str, Any]
    ) -> tuple[list[BaseMessage], dict[str, Any]]:
        """The prepared messages, and the arguments that carry the request."""
        if PREPARED in kwargs:
            return messages, kwargs
        request = self._request(messages, stop, {k: v for k, v in kwargs.items() if k not in _RUN_OPTIONS})
        return request.messages, {**kwargs, PREPARED: _Prepared(request, messages)}

    def _joined(self, results: list[LLMResult]) -> LLMResult:
        if len(results) == 1:
            return results[0]
        return LLMResult(
            generations=[result.generations[0] for result in results],
            llm_output=self._combine_llm_outputs([result.llm_output for result in results]),
            run=[run for result in results for run in result.run or ()],
        )


def _own_run(kwargs: dict[str, Any], index: int) -> dict[str, Any]:
    """As in LangChain, a given run id is the first conversation's."""
    return {**kwargs, "run_id": None} if index else kwargs
