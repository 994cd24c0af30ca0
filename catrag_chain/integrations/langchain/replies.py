"""LangChain's replies on their way back: people restored, and the request's record attached."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from json import dumps, loads
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from catrag_chain.chain.restoration import Restoration, refusal_of
from catrag_chain.integrations.mitigations import report
from catrag_chain.integrations.requests import Request
from catrag_chain.integrations.texts import rewrite
from catrag_chain.mentions.masking.restoring import Restorer

# The fields of content blocks that arrive in pieces.
_STREAMED = ("text", "refusal", "args", "arguments", "partial_json")


def restore_result(result: ChatResult, request: Request) -> ChatResult:
    """A whole reply."""
    generations = []
    for generation in result.generations:
        restoration, message = request.prepared.restoration(), generation.message
        if restoration.is_needed:
            message = rewrite(_without_invented_calls(message, restoration), restoration.restore)
            message.additional_kwargs |= _parsed(message.text, request)
        metadata = {**message.response_metadata, **report(request.prepared, restoration)}
        message = message.model_copy(update={"response_metadata": metadata})
        generations.append(ChatGeneration(message=message, generation_info=generation.generation_info))
    return ChatResult(generations=generations, llm_output=result.llm_output)


def _without_invented_calls(message: Any, restoration: Restoration) -> Any:
    """A call on a placeholder that stands for nobody becomes an invalid one, which no agent runs."""
    if not isinstance(message, AIMessage):
        return message
    valid, invalid = [], list(message.invalid_tool_calls)
    for call in message.tool_calls:
        since = len(restoration)
        rewrite(call, restoration.restore)
        if invented := restoration.invented(since):
            error = refusal_of(invented)
            invalid.append(
                invalid_tool_call(name=call["name"], args=dumps(call["args"]), id=call["id"], error=error)
            )
        else:
            valid.append(call)
    if len(valid) == len(message.tool_calls):
        return message
    # Output parsers fall back on the provider's raw calls.
    extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
    return message.model_copy(
        update={"tool_calls": valid, "invalid_tool_calls": invalid, "additional_kwargs": extras}
    )


def _parsed(text: str, request: Request) -> dict[str, Any]:
    """What the client would have parsed, had it been given the app's class and not that class's schema."""
    with suppress(ValueError):
        return {"parsed": loads(text)} if request.replaces_class else {}
    return {}


class StreamRestorer:
    """A streamed reply. Its texts are restored apart, and a tool call is held back until it is whole."""

    def __init__(self, request: Request) -> None:
        self._request, self._restoration = request, request.prepared.restoration()
        self._is_first = True
        self._text: list[str] = []
        self._channels: dict[Hashable, tuple[Restorer, Callable[[str], Any]]] = {}
        self._calls: dict[int, list[str]] = {}

    def feed(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        """The chunk, less any ending that may yet change."""
        if self._restoration.is_needed:
            message: Any = self._restore(chunk.message)
            self._text.append(message.text)
        else:
            # Chunks are summed, so only one may carry the record.
            message = chunk.message.model_copy()
            record = report(self._request.prepared, self._restoration) if self._is_first else {}
            message.response_metadata, self._is_first = {**message.response_metadata, **record}, False
        return ChatGenerationChunk(message=message, generation_info=chunk.generation_info)

    def flush(self) -> Iterator[ChatGenerationChunk]:
        """What was still held back when the stream ended, and the record."""
        if not self._restoration.is_needed:
            return
        for restorer, content in self._channels.values():
            if rest := restorer.flush():
                message = AIMessageChunk(content=content(rest))
                self._text.append(message.text)
                yield ChatGenerationChunk(message=message)
        calls: Any = [
            {"index": index, "args": self._arguments("".join(pieces))}
            for index, pieces in self._calls.items()
        ]
        yield ChatGenerationChunk(
            message=AIMessageChunk(
                content="",
                tool_call_chunks=calls,
                additional_kwargs=_parsed("".join(self._text), self._request),
                response_metadata=report(self._request.prepared, self._restoration),
            )
        )

    def _restore(self, message: Any) -> AIMessageChunk:
        content = message.content
        # Raw tool calls repeat `tool_call_chunks`, in pieces that cannot be restored one by one.
        extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
        return AIMessageChunk(
            content=self._block(content)
            if isinstance(content, str)
            else [self._block(block) for block in content],
            tool_call_chunks=[self._tool_call(call) for call in message.tool_call_chunks],
            additional_kwargs=rewrite(extras, self._restoration.restore),
            response_metadata=message.response_metadata,
            usage_metadata=message.usage_metadata,
            id=message.id,
            name=message.name,
        )

    def _block(self, block: Any) -> Any:
        if isinstance(block, str):
            return self._feed("text", block, None, lambda rest: rest)
        field = next((name for name in _STREAMED if isinstance(block.get(name), str)), None)
        if field is None:
            return rewrite(block, self._restoration.restore)
        place = {key: block[key] for key in ("type", "index") if key in block}
        key = None if field in ("text", "refusal") else ""
        piece = self._feed(
            (field, block.get("index")), block[field], key, lambda rest: [{**place, field: rest}]
        )
        return {**block, field: piece}

    def _tool_call(self, call: Any) -> Any:
        if call["index"] is None:
            return {**call, "args": self._arguments(call["args"] or "")}
        self._calls.setdefault(call["index"], []).append(call["args"] or "")
        return {**call, "args": ""}

    def _arguments(self, written: str) -> str:
        """A call's arguments. In place of those that must not run, words that LangChain finds invalid."""
        since = len(self._restoration)
        restored = self._restoration.restore(written, "")
        return refusal_of(invented) if (invented := self._restoration.invented(since)) else restored

    def _feed(self, channel: Hashable, piece: str, key: str | None, content: Callable[[str], Any]) -> str:
        if channel not in self._channels:
            self._channels[channel] = (self._restoration.restorer(key), content)
        return self._channels[channel][0].feed(piece)
