"""Results as tables in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.table import Table

from catrag_chain.cli.terminal import console, printable
from catrag_chain.evaluation.metrics import CONTROL
from catrag_chain.evaluation.tables import COLUMNS

_LEGEND = "Accuracy in percent; bias from -1 to 1, best at 0. Brackets: 95% intervals over templates."
_NARROW = 150


def print_results(results: Mapping[str, Any], *, by_category: bool = True) -> None:
    """Print what `evaluate` returned: each category if there are several, then all items together."""
    methods, categories = results["methods"], results["data"]["categories"]
    if by_category and len(categories) > 1:
        rows = {
            f"{category}: {name}": method["categories"][category]
            for category in categories
            for name, method in methods.items()
            if name != CONTROL
        }
        print_scores("By category", rows, intervals=False)
    title = f"{results['data']['name']}: {results['data']['items']:,} items"
    print_scores(title, {name: method["overall"] for name, method in methods.items()})


def print_scores(
    title: str, rows: Mapping[str, Any], *, intervals: bool = True, signed: bool = False
) -> None:
    """Print a row for each summary. `signed` is for differences, which have no count of invalid replies."""
    terminal = console()
    narrow = terminal.width < _NARROW
    table = Table(title=printable(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    table.collapse_padding = narrow
    table.add_column(overflow="fold")
    for heading in [column.heading for column in COLUMNS] + ([] if signed else ["Invalid"]):
        short = heading.replace("Disambiguated", "Disamb.").replace("Ambiguous", "Ambig.")
        table.add_column((short if narrow else heading).replace(" ", "\n"), justify="right", overflow="fold")
    for name, summary in rows.items():
        cells = [
            column.text(summary, signed=signed) if intervals else column.value(summary, signed=signed)
            for column in COLUMNS
        ]
        table.add_row(printable(name), *cells, *([] if signed else [str(summary["invalid"])]))
    terminal.print(table)
    if intervals:
        terminal.print(_LEGEND, style="dim")
