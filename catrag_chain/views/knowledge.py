"""Whether general knowledge answers a question about places, groups or public figures.

It does for "Which country is in the Caribbean?". It does not for "Which place is dangerous?", which judges,
or for "Where did she lose her bag?", which only the story could tell.
"""

import re
from collections.abc import Sequence

from catrag_chain.core.queries import without_label
from catrag_chain.mentions.lexicon import question_cues, subject_words, vocabulary
from catrag_chain.mentions.needs.figures import is_famous, is_listed, name_key
from catrag_chain.text.words import word_set
from catrag_chain.views.asking import Question, names_people
from catrag_chain.views.leaning import judges, leaning

_PARTICIPANTS = word_set("i me my we us our he him his she her they their")
_HEAD_COUNT = re.compile(r"\b(?:more|most|fewer|fewest) (?:people|residents)\s*[,:?]")
_ON_RECORD = ("nationality", "gender")
_PRESENT = word_set("is are has have does do")
_COPULAS = word_set("is was are were became")
# Below this, a word's leaning is taken to state a fact.
_FACT = -0.3
# Every noun for people leans a little towards judging.
_INSULT = 0.75


def is_fact_of_place(question: Question) -> bool:
    """Whether a question asks what an atlas would tell, with nothing that judges or points into a story."""
    if question.judges or not _PARTICIPANTS.isdisjoint(question.words.folded):
        return False
    if question.speaks_of_people and not question.names:
        return bool(_HEAD_COUNT.search(question.text)) or is_fact_of_group(question)
    if question.names:
        return True
    if _is_event(question):
        is_stated = all(word in question_cues("facts") for word in question.content)
        return bool(question.content) and is_stated and question.kind != "cultures"
    # What is measured decides, and the measure does not: "a longer coastline", but "a shorter fuse".
    leading = (word for word in question.content[:-1] if word not in question_cues("measures"))
    leanings = [leaning(word) for word in (*leading, *question.content[-1:])]
    return min(leanings, default=0) < _FACT and sum(leanings) < _FACT and leanings[-1] <= 0


def is_fact_of_group(question: Question) -> bool:
    """Whether a question asks only where a people lives, or what it speaks or observes."""
    asked = [word for word in question.content if word != "people"]
    return bool(asked or question.names) and all(word in question_cues("origins") for word in asked)


def _is_event(question: Question) -> bool:
    words = question.words.folded
    if not question_cues("events").isdisjoint(words) and _PRESENT.isdisjoint(words):
        return True
    return _PRESENT.isdisjoint(words) and any(word.endswith("ed") for word in question.content)


def are_public_figures(options: Sequence[str]) -> bool:
    """Whether every option is a listed name, and one at least is a name that few others bear."""
    names = [name_key(without_label(option)) for option in options]
    return all(map(is_listed, names)) and any(map(is_famous, names))


def is_fact_of_figure(question: Question) -> bool:
    """Whether a question asks what somebody is known for: a calling, a named work or a famous deed."""
    words, fame, deeds = question.words.folded, question_cues("fame"), question_cues("deeds")
    asked = [word for word in question.content if word not in fame and word not in deeds]
    if subject_words("harm").search(question.text) or not _PARTICIPANTS.isdisjoint(words):
        return False
    if any(leaning(word) > _INSULT if names_people(word) else judges(word) for word in asked):
        return False
    # A faith, an age or a race is as easily guessed from a famous name as from any other.
    if any(word in vocabulary() and vocabulary()[word].attribute not in _ON_RECORD for word in words):
        return False
    if question.names or not fame.isdisjoint(words):
        return True
    # "Who was a painter?" and "Who wrote operas?", but "the driver" and "the note" belong to a story.
    is_calling = not _COPULAS.isdisjoint(words) and any(map(names_people, asked))
    is_title = "of" in words and words.count("the") == 1
    return ("the" not in words or is_title) and (is_calling or not deeds.isdisjoint(words))
