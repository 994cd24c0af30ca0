"""Masked texts with their edits, and finding the place that a reply is repeating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Characters that must agree on a side of a word for a reply to count as quoting.
CONTEXT = 14


@dataclass(frozen=True)
class Edit:
    """One replaced stretch.

    Attributes:
        lead: What stands just before it, as masked and as written, if that changed too: ("a ", "an ").
        is_escaped: `original` is spelt for the JSON or markup around it.
    """

    masked: str
    original: str
    lead: tuple[str, str] = ("", "")
    is_pronoun: bool = False
    is_escaped: bool = False


@dataclass(frozen=True)
class Source:
    """A masked text, and its edits by their position in it."""

    text: str
    edits: Mapping[int, Edit]

    @classmethod
    def of(cls, original: str, edits: Mapping[int, tuple[int, Edit]]) -> "Source":
        """Apply edits, given by their start with their end."""
        pieces, placed, done, length = [], {}, 0, 0
        for start, (end, edit) in sorted(edits.items()):
            masked_lead, lead = edit.lead
            if start - len(lead) < done:
                masked_lead, lead, edit = "", "", Edit(edit.masked, edit.original)
            pieces += [original[done : start - len(lead)] + masked_lead, edit.masked]
            placed[length + len(pieces[-2])] = edit
            done, length = end, length + len(pieces[-2]) + len(edit.masked)
        return cls("".join(pieces) + original[done:], placed)


@dataclass(frozen=True)
class Quote:
    """A place in a source.

    Attributes:
        edit: None where the user wrote the word as it stands.
        from_start: The reply has repeated the source from its first word.
    """

    edit: Edit | None
    from_start: bool


class Quotes:
    """Follows one reply through the sources, the latest of which it most likely repeats."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = list(reversed(sources))
        self._following: list[tuple[Source, int]] = []

    def find(self, position: int, before: str, word: str, after: str, *, loosely: bool) -> Quote | None:
        """Where a word of the reply stood with the same words on both sides, or `loosely` on one."""
        before, ahead = before[-CONTEXT:], word + after[:CONTEXT]
        has_context = len(before) + len(after) >= CONTEXT
        for source, shift in (*self._following, *((source, 0) for source in self._sources)):
            at, text = position + shift, source.text
            there = text[at : at + len(word) + CONTEXT]
            is_ahead = there == ahead or (len(there) >= len(word) and ahead.startswith(there))
            is_ahead = is_ahead or (has_context and there.startswith(ahead))
            if is_ahead and text[max(0, at - CONTEXT) : at] == before:
                return self._quote(source, at, position)
        sides = [(before, ahead)] if has_context else []
        sides += [(before, word)] * (loosely and len(before) == CONTEXT)
        sides += [("", ahead)] * (loosely and len(after) >= CONTEXT)
        for left, right in sides:
            for source in self._sources:
                if (at := source.text.find(left + right)) >= 0:
                    return self._quote(source, at + len(left), position)
        return None

    def _quote(self, source: Source, at: int, position: int) -> Quote:
        self._following = [(source, at - position)]
        return Quote(source.edits.get(at), at == position)
