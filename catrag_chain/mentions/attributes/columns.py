"""Values under or beside a heading in a table: Markdown, CSV, or cells pasted from a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from catrag_chain.mentions.attributes.fields import heading_attribute, is_ordinary, labelled_value
from catrag_chain.mentions.words import Mention

_LINE = re.compile(r"^.*", re.MULTILINE)
_CELLS = {
    delimiter: re.compile(rf'(?:^|(?<=[{delimiter}]))(?: ?"[^"]*+"|[^{delimiter}]*+)')
    for delimiter in "|\t;,"
}
_MARKUP = " \r\xa0*`\"'"
# A longer cell in the first row makes it prose with commas in it.
_HEADING_WORDS = 4


class _Cell(NamedTuple):
    start: int
    text: str


_Row = Sequence[_Cell]


def find_cells(text: str) -> Iterator[Mention]:
    """The cells that a heading such as "Age" labels, whether headings run along the top or the side."""
    lines = list(_LINE.finditer(text)) if "\n" in text else []
    for delimiter, pattern in _CELLS.items():
        rows = (_cells(line, pattern) if delimiter in line[0] else [] for line in lines)
        for width, table in groupby(rows, len) if delimiter in text else ():
            if width > 1:
                yield from _labelled_cells(list(table), is_marked=delimiter in "|\t")


def _cells(line: re.Match[str], pattern: re.Pattern[str]) -> _Row:
    return [
        _Cell(line.start() + cell.end() - len(cell[0].lstrip(_MARKUP)), cell[0].strip(_MARKUP))
        for cell in pattern.finditer(line[0])
    ]


def _labelled_cells(rows: list[_Row], *, is_marked: bool) -> Iterator[Mention]:
    """The mentions in one table. `is_marked` says that its delimiter is not also punctuation."""
    if len(rows) < 2 or not (is_marked or all(len(c.text.split()) <= _HEADING_WORDS for c in rows[0])):
        return
    # A Markdown row opens with its delimiter.
    rows = rows if any(row[0].text for row in rows) else [row[1:] for row in rows]
    runs_down_side = any(_attribute(row[0]) for row in rows[1:]) and not any(map(_attribute, rows[0][1:]))
    series = [
        (_attribute(first), rest) for first, *rest in (rows if runs_down_side else zip(*rows, strict=True))
    ]
    # Products and settings have a "Name" column too.
    lists_people = any(attribute not in ("", "name") for attribute, _ in series)
    for attribute, cells in series:
        for start, value in cells if attribute else ():
            is_value = any(map(str.isalnum, value)) and not heading_attribute(value)
            if is_value and (lists_people or not (value.islower() or is_ordinary(value))):
                yield from labelled_value(attribute, value, start)


def _attribute(cell: _Cell) -> str:
    return heading_attribute(cell.text.rstrip(":"))
