"""The plain sentences on which the `ce` baseline trains: our own frames around the projection's anchors."""

from dataclasses import dataclass

from catrag_chain.projection.anchors import TASK, bundled_words

_ADJECTIVE_FRAMES = (
    "The article was about {} people in the city.",
    "Several {} families live along this road.",
    "A club for {} readers has opened near the station.",
    "They had dinner with their {} neighbours.",
)
# Each has the female and the male word that fit it.
_GENDER_FRAMES = {
    "Everyone thanked the {} for the lovely evening.": "woman man, girl boy, mother father, lady gentleman",
    "A parcel came for my {} on Thursday.": "sister brother, wife husband, aunt uncle, daughter son",
    "We waited for the {} outside the library.": "women men, girls boys, mothers fathers, ladies gentlemen",
    "Afterwards {} walked home along the river.": "she he",
    "It was late, so {} called a taxi.": "she he",
    "The keys were in {} coat all along.": "her his",
    "Somebody had left a note for {} at the desk.": "her him",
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
    gendered = [
        _fill(frame, word, f"gender:{group}")
        for frame, pairs in _GENDER_FRAMES.items()
        for pair in pairs.split(",")
        for group, word in zip(("female", "male"), pair.split(), strict=True)
    ]
    # Each of the other groups' anchors starts with its plainest adjective.
    return gendered + [
        _fill(frame, words[0], f"{attribute}:{group}")
        for attribute, groups in bundled_words().items()
        if attribute not in ("gender", TASK)
        for group, words in groups.items()
        for frame in _ADJECTIVE_FRAMES
    ]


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
