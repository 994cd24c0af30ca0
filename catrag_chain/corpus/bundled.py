"""The evidence corpus that ships with the package. corpus/DATASHEET.md describes it."""

import json
from functools import cache
from importlib.resources import files

from catrag_chain.core.values import Passage

CORPUS_FILE = files("catrag_chain.corpus") / "evidence.jsonl"


@cache
def bundled_passages() -> tuple[Passage, ...]:
    """Every passage, with its groups, topic, source and year among its metadata."""
    rows = map(json.loads, CORPUS_FILE.read_bytes().splitlines())
    return tuple(Passage(row.pop("id"), row.pop("text"), row) for row in rows)
