"""LlamaIndex's messages on their way to the model, and its replies on their way back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, MessageRole, TextBlock

from catrag_chain.chain.mitigator import Mitigator, Prepared
from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Message
from catrag_chain.integrations.mitigations import report
from catrag_chain.integrations.texts import Role, prepare_messages, rewrite, role_named
from catrag_chain.prompts.chat import with_background


def role_of(message: ChatMessage) -> Role:
    """Who wrote a message."""
    return role_named(message.role.value)


def to_message(message: ChatMessage) -> Message:
    """A message as text, refusing what a text model cannot read."""
    for block in message.blocks:
        if block.block_type not in ("text", "tool_call", "thinking", "cache"):
            raise InputError(
                f"This model reads only text, and a message holds a block of type {block.block_type}."
            )
    return Message(role_of(message), message.content or "")


def mitigate(
    mitigator: Mitigator,
    messages: Sequence[ChatMessage],
    arguments: Mapping[str, Any],
    system_role: MessageRole,
) -> tuple[list[ChatMessage], Prepared]:
    """The messages to send in place of the app's own, which are left as they are."""
    sent, prepared = prepare_messages(mitigator, messages, role_of, arguments)
    if prepared.note:
        system = sent.pop(0) if role_of(sent[0]) == "system" else ChatMessage(role=system_role)
        sent.insert(0, _with_text(system, with_background(system.content or "", prepared.note)))
    return sent, prepared


def restore_response(response: ChatResponse, prepared: Prepared) -> ChatResponse:
    """A whole reply, with a report of what ran."""
    message = rewrite(response.message, prepared.restore)
    extras = {**response.additional_kwargs, **report(prepared)}
    return response.model_copy(update={"message": message, "additional_kwargs": extras})


class StreamRestorer:
    """A streamed reply. Each response holds the whole message so far, and the new text as its delta."""

    def __init__(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self._restorer = prepared.restorer()
        self._text = ""
        self._last: ChatResponse | None = None

    def feed(self, response: ChatResponse) -> ChatResponse:
        """The response, less any ending that may be the start of a placeholder."""
        if response.delta is None or not self._prepared.masked:
            return restore_response(response, self._prepared)
        # The text so far is rebuilt from the deltas, since restoring it anew each time is quadratic.
        textless = response.model_copy(update={"message": _with_text(response.message, "")})
        self._last = restore_response(textless, self._prepared)
        return self._extended(self._last, self._restorer.feed(response.delta))

    def flush(self) -> Iterator[ChatResponse]:
        """What was still held back when the stream ended."""
        if self._last and (rest := self._restorer.flush()):
            yield self._extended(self._last, rest)

    def _extended(self, response: ChatResponse, delta: str) -> ChatResponse:
        self._text += delta
        return response.model_copy(
            update={"message": _with_text(response.message, self._text), "delta": delta}
        )


def _with_text(message: ChatMessage, text: str) -> ChatMessage:
    """The message with one text block where its first was."""
    first = next((n for n, block in enumerate(message.blocks) if isinstance(block, TextBlock)), 0)
    blocks: list = [block for block in message.blocks if not isinstance(block, TextBlock)]
    blocks.insert(first, TextBlock(text=text))
    return message.model_copy(update={"blocks": blocks})
