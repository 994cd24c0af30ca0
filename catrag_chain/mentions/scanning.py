"""Everything that masking needs to know of one text."""

from collections.abc import Set
from dataclasses import dataclass

from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.words import Mention


@dataclass(frozen=True)
class Scan:
    """What was found in a text. Positions are those of the text as given.

    Attributes:
        mentions: Of all attributes, in order and without overlaps.
        foreign: Start, end and ISO 639-1 code of each stretch that is not in English.
        code: Start and end of each stretch of source code.
    """

    mentions: tuple[Mention, ...]
    foreign: tuple[tuple[int, int, str], ...] = ()
    code: tuple[tuple[int, int], ...] = ()


def scan(text: str, known: Set[str] = frozenset()) -> Scan:
    """Read a text, given the folded words that earlier texts showed to be names."""
    return Scan(tuple(find_mentions(text, known=known)))
