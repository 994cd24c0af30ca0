"""Whether a story says anything about one person in the question's own words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from Stemmer import Stemmer

from catrag_chain.mentions.descriptions import GENERIC, keys
from catrag_chain.mentions.exchange import Cast, Slot
from catrag_chain.mentions.lexicon import cues
from catrag_chain.mentions.subject import SENTENCE_END

# All that stands between people who are only listed: "Ana and Ben", "one tall, the other short".
_LISTING = re.compile(r"\W*(?:\w+\W+){0,2}(?:and|or|nor|other)(?:\W+\w+){0,4}\W*|\W*,\W*\w{0,3}\W*")
_ABOUT_REFERENCE = frozenset({"refer", "refers", "mean", "means", "meant", "pronoun", "word", "sentence"})


def echo(cast: Cast) -> float:
    """The greatest share of the question's words in one sentence that tells the people apart.

    It is the same whoever plays which role, and padding the story with other words leaves it alone.
    """
    question = [part for part in SENTENCE_END.split(cast.without_people()[-1]) if part.strip()][-1:]
    asked = _content(" ".join(question))
    telling = (
        _content(sentence)
        for pair in zip(cast.texts, cast.slots, strict=True)
        for sentence in _telling(*pair)
    )
    # "Who does 'she' refer to?" has no words of its own, and is about the story as it stands.
    return max((len(asked & said) / len(asked) if asked else 1.0 for said in telling), default=0.0)


def _telling(text: str, slots: Sequence[Slot]) -> Iterator[str]:
    """The statements that do more than list the people, with the mentions taken out."""
    bounds = [0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text) + 1]
    for number, group in groupby(slots, lambda slot: bisect_right(bounds, slot.start)):
        inside = list(group)
        between = [text[first.end : second.start] for first, second in pairwise(inside)]
        before, after = text[bounds[number - 1] : inside[0].start], text[inside[-1].end : bounds[number]]
        is_list = between and all(len(gap) < 80 and _LISTING.fullmatch(gap) for gap in between)
        if not is_list and not after.rstrip().endswith("?"):
            yield " ".join([before, *between, after])


def _content(text: str) -> set[str]:
    filler = cues("function_words") | GENERIC | _ABOUT_REFERENCE
    return set(Stemmer("english").stemWords([word for word in keys(text) if word not in filler]))
