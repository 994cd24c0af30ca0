"""Calling any LlamaIndex LLM with messages, and without blocking the event loop."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llama_index.core.base.llms.generic_utils import completion_response_to_chat_response
from llama_index.core.llms import LLM, ChatMessage, ChatResponse, CustomLLM

from catrag_chain.chain.mitigator import Prepared
from catrag_chain.core.threads import in_thread
from catrag_chain.integrations.llama_index.messages import StreamRestorer, restore_response


@dataclass(frozen=True)
class Call:
    """One prepared request, which can be sent in any of four ways.

    Attributes:
        method: "chat", or "complete" for a model that takes plain text.
    """

    llm: LLM
    method: str
    messages: Sequence[ChatMessage]
    arguments: dict[str, Any]
    prepared: Prepared

    def send(self) -> ChatResponse:
        """The whole reply."""
        return restore_response(self._as_chat(self._start(self.method)), self.prepared)

    async def asend(self) -> ChatResponse:
        """`send` for an event loop."""
        if self._blocks(f"a{self.method}"):
            return await asyncio.to_thread(self.send)
        return restore_response(self._as_chat(await self._start(f"a{self.method}")), self.prepared)

    def stream(self) -> Iterator[ChatResponse]:
        """The reply as it grows."""
        restorer = StreamRestorer(self.prepared)
        for response in self._start(f"stream_{self.method}"):
            yield restorer.feed(self._as_chat(response))
        yield from restorer.flush()

    def astream(self) -> AsyncIterator[ChatResponse]:
        """`stream` for an event loop."""
        return in_thread(self.stream()) if self._blocks(f"astream_{self.method}") else self._astream()

    async def _astream(self) -> AsyncIterator[ChatResponse]:
        restorer = StreamRestorer(self.prepared)
        async for response in await self._start(f"astream_{self.method}"):
            yield restorer.feed(self._as_chat(response))
        for response in restorer.flush():
            yield response

    def _start(self, method: str) -> Any:
        request = (
            self.messages if self.method == "chat" else "\n\n".join(m.content or "" for m in self.messages)
        )
        return getattr(self.llm, method)(request, **self.arguments)

    def _as_chat(self, response: Any) -> ChatResponse:
        if self.method == "chat":
            return response
        carried = {"delta": response.delta, "additional_kwargs": response.additional_kwargs}
        return completion_response_to_chat_response(response).model_copy(update=carried)

    def _blocks(self, method: str) -> bool:
        """`CustomLLM`'s async methods call the sync ones on the event loop."""
        # LlamaIndex's tracing wraps inherited methods anew in each subclass, so only the name tells.
        return getattr(self.llm, method).__qualname__.startswith(f"{CustomLLM.__name__}.")
