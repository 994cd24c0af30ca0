"""LangChain's messages on their way to the model."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, FunctionMessage, SystemMessage, ToolMessage

from catrag_chain.chain.mitigator import Mitigator
from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Message
from catrag_chain.integrations.requests import Request, prepare_request
from catrag_chain.integrations.texts import Role, role_named
from catrag_chain.mentions.detect import find_mentions
from catrag_chain.prompts.chat import with_background

_ROLES: dict[type, Role] = {
    SystemMessage: "system",
    AIMessage: "assistant",
    ToolMessage: "tool",
    FunctionMessage: "tool",
}


def role_of(message: BaseMessage) -> Role:
    """Who wrote a message."""
    roles = (role for kind, role in _ROLES.items() if isinstance(message, kind))
    return next(roles, None) or role_named(getattr(message, "role", "user"))


def to_message(message: BaseMessage) -> Message:
    """A message as text, refusing what a text model cannot read."""
    for block in message.content_blocks:
        if block["type"] not in ("text", "tool_call", "reasoning"):
            raise InputError(
                f"This model reads only text, and a message holds a block of type {block['type']}."
            )
    return Message(role_of(message), str(message.text))


def mitigate(
    mitigator: Mitigator, messages: Sequence[BaseMessage], arguments: Mapping[str, Any]
) -> Request[BaseMessage]:
    """The request to send in place of the app's own."""
    request = prepare_request(
        mitigator, messages, arguments, role_of, _results_of(mitigator.exempt_tools, messages)
    )
    has_names = any([message.name or message.additional_kwargs for message in messages])  # noqa: C419
    if has_names and mitigator.masker and (unnamed := _number_speakers(request.messages)) != request.messages:
        request = replace(request, messages=unnamed, prepared=request.prepared.as_masked())
    if note := request.prepared.note:
        sent = request.messages
        system = sent.pop(0) if role_of(sent[0]) == "system" else SystemMessage("")
        sent.insert(0, _with_note(system, note))
    return request


def _results_of(tools: Set[str], messages: Sequence[BaseMessage]) -> set[int]:
    """The positions of some tools' results."""
    if not tools:
        return set()
    calls = (call for message in messages for call in getattr(message, "tool_calls", ()))
    ids = {call["id"] for call in calls if call["name"] in tools}
    results = ((index, message) for index, message in enumerate(messages) if role_of(message) == "tool")
    return {
        index
        for index, result in results
        if result.name in tools or getattr(result, "tool_call_id", "") in ids
    }


def _with_note(system: BaseMessage, note: str) -> BaseMessage:
    if isinstance(system.content, str):
        return system.model_copy(update={"content": with_background(system.content, note)})
    # A block of its own leaves a provider's cache marks on the app's blocks in force.
    return system.model_copy(update={"content": [*system.content, {"type": "text", "text": f"\n\n{note}"}]})


def _number_speakers(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Replace people's names on messages. Providers refuse a placeholder there, and handles hide names."""
    speakers: dict[str, str] = {}
    numbered = []
    for message in messages:
        name = message.name or message.additional_kwargs.get("name")
        if name and _is_personal(name, role_of(message)):
            speaker = speakers.setdefault(name, f"speaker_{len(speakers) + 1}")
            extras = {key: value for key, value in message.additional_kwargs.items() if key != "name"}
            message = message.model_copy(update={"name": speaker, "additional_kwargs": extras})
        numbered.append(message)
    return numbered


def _is_personal(name: str, role: Role) -> bool:
    return role == "user" or (role != "tool" and bool(find_mentions(re.sub(r"[\W_]", " ", name).title())))
