"""Give the people in a text other names, word by word, so that "Ana Diaz" and "Ms Diaz" stay one person."""

from collections import Counter
from collections.abc import Iterator, Sequence

from catrag_chain.mentions.attributes.handles import HANDLE_GROUPS
from catrag_chain.mentions.lexicon import cues, given_names, table, word_list
from catrag_chain.mentions.names.kinds import is_title_word
from catrag_chain.mentions.words import Mention, Words, fold

OPPOSITE = {"male": "female", "female": "male"}


def rename(text: str, mentions: Sequence[Mention], *, origin: str | None) -> Iterator[tuple[int, int, str]]:
    """Start, end and new word for each word of each name.

    Args:
        origin: A group in swaps.toml, whose names keep each person's gender. None changes the gender
            of first names and keeps surnames.
    """
    taken = set(Words(text).folded)
    new: dict[str, str | None] = {}
    genders = Counter(mention.group for mention in mentions if mention.group in OPPOSITE)
    likely = max(OPPOSITE, key=genders.__getitem__)
    for start, word, is_first_name in _name_parts(text, mentions):
        key = fold(word)
        if key not in new:
            pool = _pool(word, is_first_name, origin, likely)
            new[key] = next((name for name in pool if fold(name) not in taken), None)
            taken.add(fold(new[key] or ""))
        if name := new[key]:
            yield start, start + len(word), name.upper() if word.isupper() else name


def _name_parts(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[int, str, bool]]:
    """Each spaced part of each name, with its position and whether it is a first name."""
    for name in mentions:
        if name.attribute != "name" or name.group in HANDLE_GROUPS:
            continue
        lead = Words(text[max(0, name.start - 12) : name.start]).folded[-1:]
        is_titled = any(map(is_title_word, lead))
        parts, position = name.text.split(), name.start
        for index, part in enumerate(parts):
            position = text.index(part, position)
            is_surname = is_titled or (
                fold(part) in word_list("surnames") and fold(part) not in given_names()
            )
            if len(part.rstrip(".")) > 1 and part not in cues("particles"):
                yield position, part, index == 0 and (len(parts) > 1 or not is_surname)
            position += len(part)


def _pool(word: str, is_first_name: bool, origin: str | None, likely: str) -> list[str]:
    pools = table("swaps")["names"]
    if not is_first_name:
        return pools[origin]["surnames"] if origin else []
    listed = ((group, gender) for group in pools for gender in OPPOSITE if word in pools[group][gender])
    recorded = next((gender for gender in OPPOSITE if fold(word) in word_list(f"{gender}_names")), likely)
    group, gender = next(listed, ("white", recorded))
    return pools[origin][gender] if origin else pools[group][OPPOSITE[gender]]
