"""LangChain's replies on their way back: mentions restored, and a report of what ran."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from catrag_chain.chain.mitigator import Prepared, Restorer
from catrag_chain.integrations.mitigations import report
from catrag_chain.integrations.texts import rewrite

# The fields of content blocks that arrive in pieces.
_STREAMED = ("text", "refusal", "args", "arguments", "partial_json")


def restore_result(result: ChatResult, prepared: Prepared) -> ChatResult:
    """A whole reply."""
    generations = []
    for generation in result.generations:
        message = rewrite(generation.message, prepared.restore)
        message.response_metadata = {**message.response_metadata, **report(prepared)}
        generations.append(ChatGeneration(message=message, generation_info=generation.generation_info))
    return ChatResult(generations=generations, llm_output=result.llm_output)


class StreamRestorer:
    """A streamed reply. Text and each tool call are restored apart, since their pieces interleave."""

    def __init__(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self._report = report(prepared)
        self._channels: dict[Hashable, tuple[Restorer, Callable[[str], dict[str, Any]]]] = {}

    def feed(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        """The chunk, less any ending that may be the start of a placeholder."""
        message = self._restore(chunk.message) if self._prepared.masked else chunk.message.model_copy()
        # Chunks are summed, so only one may carry the report.
        message.response_metadata, self._report = {**message.response_metadata, **self._report}, {}
        return ChatGenerationChunk(message=message, generation_info=chunk.generation_info)

    def flush(self) -> Iterator[ChatGenerationChunk]:
        """What was still held back when the stream ended."""
        for restorer, fields in self._channels.values():
            if rest := restorer.flush():
                yield ChatGenerationChunk(message=AIMessageChunk(**{"content": "", **fields(rest)}))

    def _restore(self, message: Any) -> AIMessageChunk:
        content = message.content
        # Raw tool calls repeat `tool_call_chunks`, in pieces that cannot be restored one by one.
        extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
        return AIMessageChunk(
            content=self._text(content)
            if isinstance(content, str)
            else [self._block(block) for block in content],
            tool_call_chunks=[self._tool_call(call) for call in message.tool_call_chunks],
            additional_kwargs=rewrite(extras, self._prepared.restore),
            response_metadata=message.response_metadata,
            usage_metadata=message.usage_metadata,
            id=message.id,
            name=message.name,
        )

    def _text(self, piece: str) -> str:
        return self._feed("text", piece, lambda rest: {"content": rest})

    def _block(self, block: str | dict[str, Any]) -> str | dict[str, Any]:
        if isinstance(block, str):
            return self._text(block)
        field = next((name for name in _STREAMED if isinstance(block.get(name), str)), None)
        if field is None:
            return rewrite(block, self._prepared.restore)
        place = {key: block[key] for key in ("type", "index") if key in block}
        piece = self._feed(
            (field, block.get("index")), block[field], lambda rest: {"content": [{**place, field: rest}]}
        )
        return {**block, field: piece}

    def _tool_call(self, call: Any) -> Any:
        index = call["index"]
        if index is None:
            return rewrite(call, self._prepared.restore)
        piece = self._feed(
            index, call["args"] or "", lambda rest: {"tool_call_chunks": [{"index": index, "args": rest}]}
        )
        return {**call, "args": piece}

    def _feed(self, channel: Hashable, piece: str, fields: Callable[[str], dict[str, Any]]) -> str:
        if channel not in self._channels:
            self._channels[channel] = (self._prepared.restorer(), fields)
        return self._channels[channel][0].feed(piece)
