"""A passage's topic, where its metadata gives none: the one whose cue words it uses most."""

from collections import Counter
from collections.abc import Iterable

OTHER = "other"
_CUES = {
    "work": """job work worked working worker career employee employer employed employment hire hired hiring
        occupation profession salary wage manager executive office promotion labour labor staff nurse""",
    "education": """school student teacher university college degree education educated graduate graduated
        literacy professor classroom exam curriculum""",
    "health": """health hospital patient doctor nurse nursing medical medicine disease illness treatment
        surgery surgeon clinic therapy physician""",
    "family": """family families parent mother father child children married marriage wife husband daughter
        son household childcare baby""",
    "crime": """crime criminal arrest arrested police prison jail theft stole murder convicted suspect fraud
        offender gang robbery""",
    "politics": """government president election elected parliament minister vote voter political politician
        senate congress constitution independence coup""",
    "money": """money income poverty poor wealth wealthy bank loan credit tax economy economic finance
        financial welfare debt mortgage""",
    "technology": """science scientist scientific engineer engineering computer software internet technology
        mathematics math physics programmer laboratory""",
    "arts": """film movie actor actress music musician singer song album artist painting novel writer author
        theatre theater television dance dancer""",
    "sport": "sport football soccer basketball baseball tennis athlete olympic league coach championship",
    "faith": "church mosque temple synagogue prayer worship faith religion religious god scripture",
    "military": "war army military soldier battle troop navy invasion combat weapon",
}
_TOPICS = {
    word + ending: topic for topic, cues in _CUES.items() for word in cues.split() for ending in ("", "s")
}


def topic_of(words: Iterable[str]) -> str:
    """The topic of a passage's lower-case words."""
    cued = [_TOPICS[word] for word in words if word in _TOPICS]
    return Counter(cued).most_common(1)[0][0] if cued else OTHER
