"""Finding and replacing every text that a model reads in either framework's messages."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from catrag_chain.chain.mitigator import Mitigator, Prepared
from catrag_chain.core.values import Message
from catrag_chain.mentions.attributes.fields import heading_attribute
from catrag_chain.mentions.masking.placeholders import PLACEHOLDER

T = TypeVar("T")
Role = Literal["system", "user", "assistant", "tool"]
Change = Callable[[str], str]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "model", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# Fields that hold text or lead to it. Ids, signatures and encoded files must arrive untouched.
_TEXT_FIELDS = frozenset(
    {"content", "blocks", "text", "title", "context", "refusal", "additional_kwargs"}
    | {"tool_calls", "invalid_tool_calls", "function", "function_call"}
)
# Fields whose shape is the app's own: tool arguments and structured output.
_DATA_FIELDS = frozenset({"args", "arguments", "input", "tool_kwargs", "parsed"})
# Providers sign reasoning and refuse it if it comes back changed, so it keeps its placeholders.
_SIGNED_BLOCKS = ("thinking", "reasoning")
_MOST_RESERVED = 100
_ESCAPED_SPACE = re.compile(r"((?:\\[nrt])+)")
_ESCAPED_LETTERS = re.compile(r"\\\\|((?:\\u(?!00[0-7]|[dD][89a-fA-F])[0-9a-fA-F]{4})+)")


def role_named(name: str) -> Role:
    """Our role for any provider's name of one."""
    return _ROLES.get(name, "user")


def rewrite(value: Any, change: Change) -> Any:
    """A copy of a message, or of a part of one, with each of its texts changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [rewrite(item, change) for item in value]
    if not isinstance(value, dict | BaseModel):
        return value
    fields = dict(value)
    if fields.get("type", fields.get("block_type")) in _SIGNED_BLOCKS:
        return value
    changed = {
        name: _rewrite_data(item, change) if name in _DATA_FIELDS else rewrite(item, change)
        for name, item in fields.items()
        if name in _TEXT_FIELDS or name in _DATA_FIELDS
    }
    return value.model_copy(update=changed) if isinstance(value, BaseModel) else fields | changed


def _rewrite_data(value: Any, change: Change) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return change(value)
    if type(value) in (list, tuple, set):
        return type(value)(_rewrite_data(item, change) for item in value)
    if isinstance(value, dict):
        return {_rewrite_data(key, change): _rewrite_entry(key, item, change) for key, item in value.items()}
    if isinstance(value, BaseModel):
        fields = {name: _rewrite_data(item, change) for name, item in value}
        return value.model_copy(update={n: item for n, item in fields.items() if item != getattr(value, n)})
    return value


def _rewrite_entry(key: Any, value: Any, change: Change) -> Any:
    """Read a value with its key, since only that makes "F" a sex and 58 an age."""
    if type(value) not in (str, int) or not heading_attribute(str(key)):
        return _rewrite_data(value, change)
    changed = change(f"{key}: {value}").partition(": ")[2]
    return value if changed == str(value) else changed


def prepare_messages(
    mitigator: Mitigator, messages: Sequence[T], role_of: Callable[[T], Role], arguments: Mapping[str, Any]
) -> tuple[list[T], Prepared]:
    """Prepare all of a conversation's texts together. Placing `Prepared.note` is left to the caller.

    Args:
        arguments: The rest of the request, with any tool and output schemas.
    """

    def visit(change: Callable[[Message], str]) -> list[T]:
        return [_visit(message, role_of(message), change, mitigator) for message in messages]

    reserved = _reserved(arguments) if mitigator.masker else []
    turns = list(reserved)

    def collect(turn: Message) -> str:
        turns.append(turn)
        return turn.text

    visit(collect)
    # A message may hold nothing but an image.
    [prepared] = mitigator.prepare([turns or [Message(role_of(message), "") for message in messages]])
    if list(prepared.turns) == turns:
        return list(messages), prepared
    reworded = iter(prepared.turns[len(reserved) :])
    return visit(lambda _: next(reworded).text), prepared


def _reserved(arguments: Mapping[str, Any]) -> list[Message]:
    """A first turn that uses up the placeholders which a schema's own words resemble.

    A parameter called `person_1` then restores to itself, and the first name becomes `Person_2`.
    """
    schemas = [v.model_json_schema() if hasattr(v, "model_json_schema") else v for v in arguments.values()]
    spellings: dict[str, dict[int, str]] = {}
    for match in PLACEHOLDER.finditer(str(schemas)):
        if int(match["number"]) <= _MOST_RESERVED:
            spellings.setdefault(match["label"].title(), {}).setdefault(int(match["number"]), match[0])
    words = [
        spelt.get(number, f"{label}_{number}")
        for label, spelt in spellings.items()
        for number in range(1, max(spelt) + 1)
    ]
    return [Message("system", ", ".join(words))] if words else []


def _visit(message: T, role: Role, change: Callable[[Message], str], mitigator: Mitigator) -> T:
    def change_text(text: str) -> str:
        if mitigator.masker is None or role == "user" or not text.startswith(("{", "[")):
            return change(Message(role, text))
        # In JSON, "\nMaria" and "Jos\u00e9" would hide names from the masker.
        pieces = _ESCAPED_SPACE.split(_ESCAPED_LETTERS.sub(_unescape, text))
        pieces[::2] = [change(Message(role, piece)) for piece in pieces[::2]]
        return "".join(pieces)

    return rewrite(message, change_text)


def _unescape(match: re.Match[str]) -> str:
    return json.loads(f'"{match[1]}"') if match[1] else match[0]
