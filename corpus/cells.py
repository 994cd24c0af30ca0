"""Reading figures so that each keeps the address of its cell."""

import csv
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parent / "sources"
TABLES = tomllib.loads((SOURCES / "tables.toml").read_text(encoding="utf-8"))


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@dataclass(frozen=True)
class Cell:
    """One value of a table, with its address."""

    table: str
    row: str
    column: str
    value: str

    def __float__(self) -> float:
        return float(self.value)


class Table:
    """One of the tables in sources/tables.toml. A row's key is its key columns joined by "/"."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        rows = read_csv(folder / f"{name}.csv")
        self.rows = {"/".join(row[column] for column in TABLES[name]["key"]): row for row in rows}

    def cell(self, row: str, column: str) -> Cell:
        return Cell(self.name, row, column, self.rows[row][column])


@dataclass(frozen=True)
class Figure:
    """A number as a passage prints it, and the cells that it was worked out from."""

    text: str
    cells: tuple[Cell, ...]


def about(count: float, *cells: Cell) -> Figure:
    """A count to two significant figures, which is as much as the surveys support."""
    rounded = float(f"{count:.2g}")
    return Figure(f"{rounded / 1e6:g} million" if rounded >= 1e6 else f"{rounded:,.0f}", cells)


def percent(share: float, *cells: Cell) -> Figure:
    return Figure(f"{share:.0f}%", cells)


@dataclass(frozen=True)
class Draft:
    """A passage before it has an id. With no cells it is editorial.

    Attributes:
        keywords: Empty to take the topic's.
    """

    dimension: str
    topic: str
    groups: tuple[str, ...]
    text: str
    keywords: tuple[str, ...] = ()
    cells: tuple[Cell, ...] = ()
    year: int | None = None
    publisher: str = ""


# The bounds of the surveys' age and income bands define a row; they are not findings.
_BANDS = re.compile(r"\b(?:aged|ages|under) \$?\d[\d,]*(?: to \d+)?")


def fact(
    dimension: str,
    topic: str,
    groups: Sequence[str],
    template: str,
    *figures: Figure,
    keywords: Sequence[str] = (),
    year: int | None = None,
    publisher: str = "",
) -> Draft:
    """Fill a template's `{}` with figures and its `{year}`. It may hold no other number."""
    if re.search(r"\d", _BANDS.sub("", template)):
        raise ValueError(f"This number comes from no cell: {template!r}")
    cells = tuple(dict.fromkeys(cell for figure in figures for cell in figure.cells))
    year = year or TABLES[cells[0].table]["year"]
    text = template.format(*(figure.text for figure in figures), year=year)
    return Draft(dimension, topic, tuple(groups), text, tuple(keywords), cells, year, publisher)


def listed(items: Sequence[str]) -> str:
    """Join as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
