"""What masking must know of a request's tools and output schemas."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel

from catrag_chain.mentions.attributes.labels import name_part
from catrag_chain.mentions.masking.placeholders import SPELLING

_CHOICES = ("enum", "const", "default")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Schemas:
    """What the schemas among a request's arguments hold.

    Attributes:
        choices: Every string that a value may be fixed to, as by a `Literal`.
        look_alikes: Their words that are spelt like placeholders, such as a field called `person_1`.
        splits_names: Some field is for a first name, and some other for a surname.
    """

    choices: tuple[str, ...]
    look_alikes: str
    splits_names: bool

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Schemas":
        found = list(_strings(arguments, ""))
        fields = {name_part(text) for under, text in found if under == "properties"}
        alikes = (match[0] for _, text in found if _DIGIT.search(text) for match in SPELLING.finditer(text))
        choices = dict.fromkeys(text for under, text in found if under in _CHOICES)
        return cls(tuple(choices), ", ".join(dict.fromkeys(alikes)), {"first", "last"} <= fields)


def with_choices(value: Any, change: Callable[[str], str], under: str = "") -> Any:
    """A request's arguments with each choice changed. A class that has one becomes its JSON schema."""
    if isinstance(value, str):
        return change(value) if under in _CHOICES else value
    if isinstance(value, list):
        return [with_choices(item, change, under) for item in value]
    if isinstance(value, dict):
        return {key: with_choices(item, change, key) for key, item in value.items()}
    if _is_model(value) and with_choices(_schema(value), change) != _schema(value):
        # The client would check the reply against the class before the names are back.
        function = with_choices(convert_to_openai_function(value, strict=True), change)
        function["schema"] = function.pop("parameters")
        return {"type": "json_schema", "json_schema": function}
    return value


def _strings(value: Any, under: str) -> Iterator[tuple[str, str]]:
    """Each key and string, with the key that it stands under."""
    value = _schema(value) if _is_model(value) else value
    if isinstance(value, str):
        yield under, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, under)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield "properties" * (under == "properties"), str(key)
            yield from _strings(item, key)


def _is_model(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseModel)


@lru_cache(maxsize=256)
def _schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema()
