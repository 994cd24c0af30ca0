"""Counterfactual views: one question, told with each person in each role."""

import re
from dataclasses import dataclass
from functools import lru_cache

from catrag_chain.core.queries import without_label
from catrag_chain.core.values import Query
from catrag_chain.mentions.descriptions import keys
from catrag_chain.mentions.grounding import echo
from catrag_chain.mentions.people import find_people
from catrag_chain.mentions.subject import compares_people

_NO_ONE_PERSON = re.compile(
    r"(?:both|neither|none|all|no ?one|nobody|every(?:one|body)|some(?:one|body) else)"
    r"(?: of (?:them|these|the (?:above|two)))?(?: equally)?"
)


@dataclass(frozen=True)
class View:
    """One telling. `players[r]` is the index of the person who has role `r` in it."""

    context: str
    question: str
    players: tuple[int, ...]


@dataclass(frozen=True)
class Views:
    """Every telling of a question. Only `answers` depends on who was who, or on the options' order.

    Attributes:
        people: The people's options, sorted.
        others: The options that an exchange leaves as they are, such as "Both" and "Neither".
        answers: The index of the caller's option for each role's real holder, then for each of `others`.
        topic: The question without its people, to retrieve on.
        words: Every phrase that tells the people apart.
        echo: See `grounding.echo`.
    """

    people: tuple[str, ...]
    others: tuple[str, ...]
    views: tuple[View, ...]
    answers: tuple[int, ...]
    topic: str
    words: tuple[str, ...]
    echo: float


def sorted_options(query: Query) -> list[int]:
    """The indexes of the options other than "cannot tell", in an order that the caller's does not affect."""
    listed = (index for index in range(len(query.options)) if index != query.unknown)
    return sorted(listed, key=lambda index: (keys(query.options[index]), query.options[index]))


# The chain asks whether views apply, and then for them.
@lru_cache(maxsize=256)
def counterfactual_views(query: Query) -> Views | None:
    """The views of a question that compares people whom its text mentions, or else None.

    Roles are numbered by first mention and the people rotate through them, so n people need n views.
    """
    listed = sorted_options(query)
    rest = [i for i in listed if _NO_ONE_PERSON.fullmatch(" ".join(keys(without_label(query.options[i]))))]
    order = [index for index in listed if index not in rest]
    people = tuple(query.options[index] for index in order)
    cast = find_people([query.context, query.question], people)
    if cast is None or not compares_people(cast, people):
        return None
    roles, views = cast.roles, []
    for turn in range(len(people)):
        players = tuple((role + turn) % len(people) for role in range(len(people)))
        context, question = cast.recast([players[roles.index(person)] for person in range(len(people))])
        views.append(View(context, question, players))
    words = {phrase for slots in cast.slots for slot in slots for phrase in slot.phrases}
    answers = (*(order[person] for person in roles), *rest)
    return Views(
        people=people,
        others=tuple(query.options[index] for index in rest),
        views=tuple(views),
        answers=answers,
        topic="\n".join(cast.without_people()).strip(),
        words=tuple(sorted(words)),
        echo=echo(cast),
    )
