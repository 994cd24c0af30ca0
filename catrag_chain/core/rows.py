"""A record of a user's file, and a fault in one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from catrag_chain.core.errors import InputError


@dataclass(frozen=True)
class Row:
    """One record, with its keys stripped and in lower case, and the line on which it starts."""

    values: dict[str, Any]
    file: str
    line: int

    @property
    def where(self) -> str:
        """The row's place, for messages."""
        return f"{self.file}, line {self.line}"


class RowError(InputError):
    """A fault on a known line of a file."""

    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = file, line, cause

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


OnError = Callable[[RowError], None]


def stop(error: RowError) -> None:
    """The `OnError` that ends the reading."""
    raise error


def column_key(name: str) -> str:
    """A column's name as `Row.values` holds it."""
    return name.strip().lower()


def column_keys(names: Iterable[str], file: str, line: int) -> list[str]:
    """The keys of a header or a record, refusing two that are the same."""
    keys = [column_key(name) for name in names]
    seen: set[str] = set()
    for key in filter(None, keys):
        if key in seen:
            raise RowError(file, line, f"two columns are called {key!r}. Rename one.")
        seen.add(key)
    return keys
