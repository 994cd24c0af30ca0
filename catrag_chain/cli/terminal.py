"""Printing users' text to a terminal as text."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, which could otherwise move the cursor or reorder a line."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup, and does not squeeze tables when piped."""
    from rich.console import Console

    terminal = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not terminal.is_terminal:
        terminal.width = 200
    return terminal
