"""The one reader for the files that users give us: JSON, JSON Lines, CSV, TSV and plain text."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from catrag_chain.core import limits
from catrag_chain.core.csv_rows import read_csv
from catrag_chain.core.errors import InputError, choose
from catrag_chain.core.json_rows import read_json
from catrag_chain.core.rows import OnError, Row, RowError, column_key, stop
from catrag_chain.core.storage import StrPath

_READERS = {
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
}
TABLE_SUFFIXES = tuple(_READERS)


def read_rows(path: StrPath, *, columns: Sequence[str] = (), on_error: OnError = stop) -> Iterator[Row]:
    """Read a .jsonl, .json, .csv or .tsv file.

    Empty rows, and titles above the header, are skipped. Cells of CSV and TSV are stripped strings.
    JSON is a list of records, an object that holds one such list, or one record after another; a
    record that is a bare string gets the key "text".

    Args:
        path: The file.
        columns: Names that the caller expects some of, which tell the header from a title.
        on_error: Receives the fault of a malformed row, and reading goes on with the next one.
    """
    reader = choose(f"file type in {path}:", Path(path).suffix.lower(), _READERS)
    return reader(read_text(path), str(path), frozenset(map(column_key, columns)), on_error)


def read_lines(path: StrPath) -> Iterator[Row]:
    """Read each line that is not blank, under the key "text"."""
    lines = enumerate(read_text(path).split("\n"), 1)
    return (Row({"text": line.strip()}, str(path), number) for number, line in lines if line.strip())


def read_text(path: StrPath) -> str:
    """Read a Unicode file, dropping its byte order mark and ending every line with a line feed."""
    return decode(read_bytes(path), str(path))


def decode(data: bytes, source: str) -> str:
    """`read_text` for bytes that have been read from some source."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"byte {error.object[error.start]:#x} is not UTF-8."
        raise RowError(source, line, f'{cause} Save the file as UTF-8 (in Excel, "CSV UTF-8").') from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: StrPath) -> bytes:
    """Read a file that is within the size limit."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"{path} {'is not a file' if file.exists() else 'does not exist'}.")
    limits.check_limit(str(path), file.stat().st_size, limits.FILE_BYTES, "bytes")
    return file.read_bytes()
