"""Records from CSV and TSV, whose delimiter and header line have to be found."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError
from catrag_chain.core.rows import OnError, Row, RowError, column_key, column_keys

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_HEADER_NAME_CHARS = 80
_LINE = re.compile(r".+\n?|\n")

# The default refuses a cell of 128 KB, which a passage may well exceed.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read_csv(text: str, file: str, columns: frozenset[str], on_error: OnError) -> Iterator[Row]:
    """The rows under the header, less any that repeat it."""
    delimiter, header_line = _find_header(text, file, columns)
    names: list[str] = []
    for line, cells in _split_rows(text, file, delimiter):
        if line == header_line:
            names = column_keys(cells, file, line)
        elif names and any(cells[len(names) :]):
            remedy = f"Put double quotes around text that holds {delimiter!r}."
            on_error(RowError(file, line, f"{len(cells)} cells under a header of {len(names)}. {remedy}"))
        elif names and list(map(column_key, cells)) != names:
            cells += [""] * (len(names) - len(cells))
            yield Row({name: cell for name, cell in zip(names, cells, strict=False) if name}, file, line)


def _split_rows(text: str, file: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = (match[0] for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "Write a quote inside a cell as two quotes."
        raise RowError(file, line, f"a quoted cell is not closed properly ({error}). {remedy}") from error


def _find_header(text: str, file: str, columns: frozenset[str]) -> tuple[str, int]:
    """The delimiter and the line that make the most convincing header."""
    candidates = []
    for delimiter in _DELIMITERS:
        rows: list[tuple[int, list[str]]] = []
        # The wrong delimiter trips over quotes. Under the right one, reading reports the error.
        with suppress(InputError):
            rows.extend(islice(_split_rows(text, file, delimiter), _HEADER_SEARCH_ROWS))
        for index, (line, cells) in enumerate(rows):
            widths = [len(below) for _, below in rows[index + 1 :]]
            candidates.append(((*_header_merit(cells, widths, columns), -line, len(cells)), delimiter, line))
    return max(candidates, key=lambda candidate: candidate[0])[1:] if candidates else (",", 1)


def _header_merit(cells: list[str], widths: list[int], columns: frozenset[str]) -> tuple[int, ...]:
    names = {column_key(cell) for cell in cells if cell}
    worded = all(len(name) <= _HEADER_NAME_CHARS and not name.isdigit() for name in names)
    filled = len(names) > max(1, len(cells) / 2)
    fits = 2 * widths.count(len(cells)) > len(widths)
    return len(names & columns) * worded, fits, filled
