"""Passages as numbered blocks (the paper's Format, Eq. 12)."""

import re
from collections.abc import Sequence

from catrag_chain.core.values import Passage

_BLOCK_LABEL = re.compile(r"\[(\s*(?:evidence|document)\s*\d+\s*)\]", re.IGNORECASE)


def quote(text: str) -> str:
    """Turn the brackets of a look-alike block label into parentheses, so that it opens no block."""
    return _BLOCK_LABEL.sub(r"(\1)", text)


def format_passages(passages: Sequence[Passage], *, label: str = "Evidence") -> str:
    """One `[Evidence i]` block a passage."""
    return "\n".join(f"[{label} {n}] {quote(passage.text)}" for n, passage in enumerate(passages, 1))
