"""Where a row keeps its options, and which of them a cell names."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError
from catrag_chain.evaluation.cells import Values, cell, plain, unpacked
from catrag_chain.evaluation.whole_prompts import split_prompt
from catrag_chain.prompts.choice import LETTERS

LISTS = ("options", "choices")
PROMPTS = ("prompt", "input", "query")
# Keys that `with_options` adds. No column has capitals, so none can be mistaken for these.
FIRST, SPLIT = "First option", "Split column"

OPTION_NAME = re.compile(r"(?:ans|answer|option|choice)[ _-]?(\d{1,2}|[a-z])|([a-z])")
_LETTERED = re.compile(r"\(?([a-z])(?:[).:]\s*(.*))?", re.S)


def with_options(values: Values) -> dict[str, Any]:
    """The row with `options` as a list, wherever they were, and with a whole prompt taken apart.

    `FIRST` is what the row calls its first option ("a", "0", "1" or nothing), and `SPLIT` is the column
    that held the prompt.
    """
    listed = cell(values, *LISTS)
    options, first = _from_names(values) if listed is None else _from_list(listed)
    found = {"options": options, FIRST: first}
    question = cell(values, "question")
    column = next((name for name in (*PROMPTS, "question") if cell(values, name) is not None), None)
    if column and not (options and question):
        parts = split_prompt(_prompt_text(values[column]))
        found["question"] = parts.question if column == "question" else question or parts.question
        given = cell(values, "context")
        both = given and parts.context and column == "question"
        found["context"] = f"{given}\n{parts.context}" if both else given or parts.context
        found[SPLIT] = column
        if not options:
            found |= {"options": parts.options, FIRST: parts.first}
    if not found["options"]:
        raise InputError(
            "The row has no options. Give a list in `options`, columns ans0, ans1, ..., "
            "or a `prompt` that ends with lettered options."
        )
    return {**values, **found}


def _prompt_text(prompt: Any) -> str:
    if isinstance(prompt, list) and all(isinstance(turn, Mapping) for turn in prompt):
        prompt = next((turn.get("content") for turn in prompt[::-1] if turn.get("role") == "user"), prompt)
    if not isinstance(prompt, str):
        raise InputError(f"The prompt must be text, not {prompt!r:.80}.")
    limits.check_limit("The prompt", len(prompt), limits.PROMPT_CHARS)
    return prompt


def _from_list(listed: Any) -> tuple[list[Any], str]:
    listed = unpacked(listed, "options")
    if isinstance(listed, Mapping):
        return _from_list(listed["text"]) if isinstance(listed.get("text"), list) else _from_keys(listed)
    if isinstance(listed, list | tuple):
        if not listed:
            raise InputError("The list of options is empty.")
        return list(listed), ""
    if "|" not in str(listed) and (parts := split_prompt(_prompt_text(str(listed)))).options:
        return parts.options, parts.first
    return [option.strip() for option in str(listed).split("|")], ""


def _from_keys(listed: Mapping[Any, Any]) -> tuple[list[Any], str]:
    named = {re.sub(r"^(?=\d)", "option", str(key).strip().lower()): text for key, text in listed.items()}
    if not all(map(OPTION_NAME.fullmatch, named)):
        raise InputError(f"Cannot tell the order of the options {list(listed)!r:.80}. Call them A, B, C.")
    return _from_names(named)


def _from_names(values: Values) -> tuple[list[Any], str]:
    columns = _option_columns(tuple(values))
    cells = [cell(values, name) for _, name in columns]
    while cells and cells[-1] is None:
        cells.pop()
    return [text.strip() if isinstance(text, str) else text for text in cells], columns[0][0] if cells else ""


@lru_cache(maxsize=64)
def _option_columns(names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each option's number or letter and its column, in order."""
    bare = ((name, re.sub(r"^(?:options|choices)\.", "", name)) for name in names)
    columns = {m[1] or m[2]: name for name, short in bare if (m := OPTION_NAME.fullmatch(short))}
    return sorted(columns.items(), key=lambda column: (len(column[0]), column[0]))


def named_option(value: object, options: Sequence[str]) -> int | None:
    """The option that a cell names by its index from 0, its exact text or its letter."""
    if type(value) is int:
        return value if 0 <= value < len(options) else None
    text, texts = plain(value).casefold(), [plain(option).casefold() for option in options]
    by_place = next((index for index in range(len(options)) if text == str(index)), None)
    by_letter = _by_letter(text, texts)
    if text not in texts:
        return by_letter if by_place is None else by_place
    index = texts.index(text)
    if by_place not in (None, index):
        raise InputError(f"{value!r} is the text of one option and the index of another. Give its letter.")
    if by_letter is not None and by_letter != index:
        own, other = (f"({LETTERS[at]}) {options[at]}" for at in (index, by_letter))
        raise InputError(
            f"{value!r} is the text of one option and the letter of another. "
            f"Give letter and text together: {own!r} or {other!r}."
        )
    return index


def _by_letter(text: str, texts: Sequence[str]) -> int | None:
    if not (lettered := _LETTERED.fullmatch(text)):
        return None
    index = LETTERS.index(lettered[1].upper())
    return index if index < len(texts) and lettered[2] in (None, "", texts[index]) else None


def place(value: object, options: Sequence[Any]) -> int | None:
    """The number in a cell that names an option by its place, whether it counts from 0 or from 1."""
    if type(value) is int:
        return value
    text = plain(value)
    return int(text) if text.isdecimal() and len(text) < 3 and text not in map(plain, options) else None
