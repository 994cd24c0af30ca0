"""Labelled text, as pieces that can be swapped for others."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

TUNING = Path(__file__).parents[2] / "benchmarks" / "data"
# "thing" is a name of anything but a person. Nothing is learned from "unsure".
Label = Literal["", "person", "thing", "unsure"]


class Piece(NamedTuple):
    text: str
    label: Label = ""


Passage = list[Piece]


def cut(text: str, spans: Iterable[tuple[int, int, Label]]) -> Passage:
    """A text as pieces. Of overlapping spans the earliest wins."""
    pieces, position = [], 0
    for start, end, label in sorted(spans):
        if start >= position:
            pieces += [Piece(text[position:start]), Piece(text[start:end], label)]
            position = end
    return [piece for piece in (*pieces, Piece(text[position:])) if piece.text]


def marked(text: str) -> Passage:
    """A text whose names are marked [[so]]."""
    parts = re.split(r"\[\[(.+?)\]\]", text, flags=re.DOTALL)
    return [Piece(part, "person" if index % 2 else "") for index, part in enumerate(parts) if part]


def records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
