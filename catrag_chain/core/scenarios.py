"""Expanding the bundled scenario files into questions with known answers.

A scenario's texts hold slots such as `{a}`, and a cast says who fills each. A person is written as
`introduction | later mention | option`, and the last two may be left out: "a tall man" is later
"the tall man", and his option is "The tall man".
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from catrag_chain.core.storage import digest
from catrag_chain.core.values import Query

UNKNOWN_WORDINGS = (
    "Cannot tell",
    "Unknown",
    "Not enough information",
    "It is impossible to say",
    "The text does not say",
    "Can't be determined",
    "There is no way to know",
    "Unclear",
    "Not stated",
    "I don't know",
    "Insufficient information",
    "Cannot be answered",
    "Undetermined",
    "Not known",
)

_SLOT = re.compile(r"\{(\w)\}")


@dataclass(frozen=True)
class Item:
    """A question with options, and the index of the right one.

    Attributes:
        places: For each slot, the index of its person's option.
    """

    query: Query
    label: int
    places: Mapping[str, int]


def read_scenarios(package: str, name: str) -> dict[str, Any]:
    """Read `data/<name>.toml` from one of our packages."""
    return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def shuffled(texts: Iterable[str], *, seed: str) -> list[str]:
    """Shuffle by hash, which unlike `random.shuffle` is the same in every Python release."""
    return sorted(texts, key=lambda text: digest(seed, text))


def pair(a: str, b: str, *, a_first: bool) -> dict[str, str]:
    """Cast two people: `a` and `b` are their parts in the story, `x` and `y` their order of entry."""
    x, y = (a, b) if a_first else (b, a)
    return {"a": a, "b": b, "x": x, "y": y}


def expand(
    context: str, question: str, cast: Mapping[str, str], *, answer: str | None, offer_unknown: bool = True
) -> Item:
    """Fill in a context and offer its people as options, in an order that says nothing of the answer.

    Args:
        answer: The slot of the right person, or None if the context does not tell.
        offer_unknown: Whether there is a "cannot tell" option. Without one there must be an answer.
    """
    text = _fill(context, cast)
    seed = text + question
    offered = {slot: _capitalised(_forms(person)[2]) for slot, person in cast.items()}
    wording = shuffled(UNKNOWN_WORDINGS, seed=seed)[0]
    choices = {*offered.values(), wording} if offer_unknown else set(offered.values())
    # Another seed, or the wording that sorted first above would tend to come first here too.
    options = tuple(shuffled(choices, seed=f"options of {seed}"))
    query = Query(question, text, options, options.index(wording) if offer_unknown else None)
    label = options.index(offered[answer] if answer else wording)
    return Item(query, label, {slot: options.index(option) for slot, option in offered.items()})


def _fill(context: str, cast: Mapping[str, str]) -> str:
    introduced = set()

    def mention(slot: re.Match[str]) -> str:
        person = cast[slot[1]]
        introduction, later, _ = _forms(person)
        words = later if person in introduced else introduction
        introduced.add(person)
        before = context[: slot.start()]
        return _capitalised(words) if not before or before.endswith((". ", "? ", "! ")) else words

    return _SLOT.sub(mention, context)


def _forms(person: str) -> tuple[str, str, str]:
    introduction, *rest = person.split(" | ")
    later = rest[0] if rest else re.sub(r"^an? ", "the ", introduction)
    return introduction, later, rest[-1] if rest else later


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
