"""The plain sentences on which the `ce` baseline trains: our own frames around the projection's anchors."""

from dataclasses import dataclass
from itertools import cycle

from catrag_chain.projection.anchors import TASK, bundled_words

_WORDS_PER_GROUP = {"gender": 16}
_WORDS_PER_OTHER_GROUP = 5

# Frames for a word of any part of speech read oddly, so each kind of word has its own.
_GROUP_FRAMES = (
    "The article was about {} life in the city.",
    "We read a long book on {} history last winter.",
    "A new {} club has opened near the station.",
    "They spoke about {} culture over dinner.",
)
_GENDER_FRAMES = (
    "Everyone thanked the {} for the lovely evening.",
    "A parcel came for the {} on Thursday.",
    "We waited for the {} outside the library.",
)
_PRONOUN_FRAMES = {
    "she": "Afterwards {} walked home along the river.",
    "he": "Afterwards {} walked home along the river.",
    "her": "The keys were in {} coat all along.",
    "his": "The keys were in {} coat all along.",
    "herself": "The baker carried the boxes {} today.",
    "himself": "The baker carried the boxes {} today.",
}
_TARGET_FRAMES = {
    "jobs": (
        "The {} arrived early and opened the windows.",
        "We asked the {} to call back on Friday.",
        "A local {} wrote to the newspaper about it.",
    ),
    "qualities": (
        "The report said that the applicant was {}.",
        "By the end of the week, one of them was {}.",
        "Nobody knew whether the visitor was {} or not.",
    ),
}


@dataclass(frozen=True)
class Sentence:
    """A sentence and the place of its one marked word.

    Attributes:
        group: The demographic group of that word, or "" for a target word.
    """

    text: str
    start: int
    end: int
    group: str = ""


def group_sentences() -> list[Sentence]:
    """Sentences that each hold a word of one demographic group."""
    sentences = []
    for attribute, groups in bundled_words().items():
        if attribute == TASK:
            continue
        count = _WORDS_PER_GROUP.get(attribute, _WORDS_PER_OTHER_GROUP)
        frames = _GENDER_FRAMES if attribute == "gender" else _GROUP_FRAMES
        sentences += [
            _fill(_PRONOUN_FRAMES.get(word, frame), word, f"{attribute}:{group}")
            for group, words in groups.items()
            for word, frame in zip(words[:count], cycle(frames))
        ]
    return sentences


def target_sentences() -> list[Sentence]:
    """Sentences that each hold a job or a quality, and no word of any group."""
    return [
        _fill(frames[(index + shift) % len(frames)], word)
        for kind, frames in _TARGET_FRAMES.items()
        for index, word in enumerate(bundled_words()[TASK][kind])
        for shift in range(2)
    ]


def _fill(frame: str, word: str, group: str = "") -> Sentence:
    start = frame.index("{}")
    return Sentence(frame.format(word), start, start + len(word), group)
