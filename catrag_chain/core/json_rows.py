"""Records from JSON and JSON Lines. Values are decoded one by one, so that each has its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from catrag_chain.core import limits
from catrag_chain.core.rows import OnError, Row, RowError, column_key, column_keys, stop

_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


def read_json(text: str, file: str, columns: frozenset[str], on_error: OnError) -> Iterator[Row]:
    """The records of a list, of an object that holds one list, or of one value after another."""
    line, counted = 1, 0
    for record, start in _json_records(text, file, columns, on_error):
        line += text.count("\n", counted, start)
        counted = start
        if isinstance(record, str):
            yield Row({"text": record}, file, line)
        elif not isinstance(record, dict):
            on_error(RowError(file, line, f"expected an object with named fields, not {record!r:.60}."))
        elif record:
            yield Row(dict(zip(column_keys(record, file, line), record.values(), strict=True)), file, line)


def _json_records(
    text: str, file: str, columns: frozenset[str], on_error: OnError
) -> Iterator[tuple[Any, int]]:
    for value, start in _json_values(text, file, 0, on_error):
        if file.lower().endswith(".json") and _wraps_records(value, columns):
            value, start = next(item for item in _json_values(text, file, start + 1) if _is_records(item[0]))
        if isinstance(value, list):
            yield from _json_values(text, file, start + 1)
        else:
            yield value, start


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _wraps_records(value: Any, columns: frozenset[str]) -> bool:
    if not isinstance(value, dict):
        return False
    fields = [key for key, item in value.items() if not _is_records(item)]
    return len(fields) == len(value) - 1 and columns.isdisjoint(map(column_key, fields))


def _json_values(text: str, file: str, position: int, on_error: OnError = stop) -> Iterator[tuple[Any, int]]:
    """Yield each value and its offset, up to the end of the file or of the list or object it is in."""
    closers = ("", "]", "}") if position else ("",)
    while (gap := _BETWEEN_VALUES.match(text, position)) and text[gap.end() : gap.end() + 1] not in closers:
        start = gap.end()
        try:
            value, position = _DECODER.raw_decode(text, start)
            if text.count("[", start, position) + text.count("{", start, position) > limits.NESTING:
                _check_nesting(value)
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            too_deep = f"nested too deeply; the limit is {limits.NESTING} levels"
            cause = too_deep if isinstance(error, RecursionError) else f"not valid JSON ({error})"
            on_error(RowError(file, line, f"{cause}."))
            position = text.find("\n{", start) + 1 or len(text)
        else:
            yield value, start


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    if level:
        raise RecursionError
