"""A story with its people cut out, so that anyone can be put in any role."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Slot:
    """One mention in a text.

    Attributes:
        person: Who is mentioned, as an index into the people.
        phrases: How the mention reads for each of the people.
    """

    start: int
    end: int
    person: int
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class Cast:
    """Texts, and where each of them mentions each person."""

    texts: tuple[str, ...]
    slots: tuple[tuple[Slot, ...], ...]

    @property
    def roles(self) -> tuple[int, ...]:
        """The people in order of first mention, which does not depend on who they are."""
        return tuple(dict.fromkeys(slot.person for slots in self.slots for slot in slots))

    def recast(self, players: Sequence[int]) -> tuple[str, ...]:
        """The texts with person `players[i]` wherever person `i` is mentioned."""
        return self._fill([[slot.phrases[players[slot.person]] for slot in slots] for slots in self.slots])

    def without_people(self) -> tuple[str, ...]:
        """The texts with every mention removed: the form that all recastings share."""
        return self._fill([[""] * len(slots) for slots in self.slots])

    def _fill(self, fillings: Sequence[Sequence[str]]) -> tuple[str, ...]:
        filled = []
        for text, slots, phrases in zip(self.texts, self.slots, fillings, strict=True):
            pieces, done = [], 0
            for slot, phrase in zip(slots, phrases, strict=True):
                pieces += [text[done : slot.start], phrase]
                done = slot.end
            filled.append("".join(pieces) + text[done:])
        return tuple(filled)
