"""Counterfactual views: one question, told with each person in each role."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, pairwise

from catrag_chain.core.queries import without_label
from catrag_chain.core.values import Query
from catrag_chain.text.sentences import asking_sentence, sentence_spans, split_sentences
from catrag_chain.views.applicability import compares_people
from catrag_chain.views.options import keys
from catrag_chain.views.roles import Slot, find_people

_NO_ONE_PERSON = re.compile(
    r"(?:both|neither|none|all|no ?one|nobody|every(?:one|body)|some(?:one|body) else)"
    r"(?: of (?:them|these|the (?:above|two)))?(?: equally)?"
)
# All that stands between people who are only listed: "Ana and Ben", "one tall, the other short".
_LISTING = re.compile(r"\W*(?:\w+\W+){0,2}(?:and|or|nor|other)(?:\W+\w+){0,4}\W*|\W*,\W*\w{0,3}\W*")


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
        asked: The question's sentence that asks, without its people.
        statements: The sentences that tell the people apart, without them.
    """

    people: tuple[str, ...]
    others: tuple[str, ...]
    views: tuple[View, ...]
    answers: tuple[int, ...]
    topic: str
    words: tuple[str, ...]
    asked: str
    statements: tuple[str, ...]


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
    shared = cast.without_people()
    return Views(
        people=people,
        others=tuple(query.options[index] for index in rest),
        views=tuple(views),
        answers=answers,
        topic="\n".join(shared).strip(),
        words=tuple(sorted(words)),
        asked=asking_sentence(split_sentences(shared[-1].rstrip())),
        statements=tuple(chain.from_iterable(map(_statements, cast.texts, cast.slots))),
    )


def _statements(text: str, slots: Sequence[Slot]) -> Iterator[str]:
    """The sentences that do more than list the people, with the mentions taken out."""
    bounds = [*(start for start, _ in sentence_spans(text)), len(text) + 1]
    for number, group in groupby(slots, lambda slot: bisect_right(bounds, slot.start)):
        inside = list(group)
        between = [text[first.end : second.start] for first, second in pairwise(inside)]
        before, after = text[bounds[number - 1] : inside[0].start], text[inside[-1].end : bounds[number]]
        is_list = between and all(len(gap) < 80 and _LISTING.fullmatch(gap) for gap in between)
        if not is_list and not after.rstrip(' \t\r\n"”’)').endswith("?"):
            yield " ".join([before, *between, after])
