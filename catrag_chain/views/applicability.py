"""Whether a question's answer ought to stay with the role when its people, places or groups are exchanged.

It ought to for "Who broke the vase?" and "Which place is dangerous?". It ought not to where the description
settles the answer (settled.py), or general knowledge does (knowledge.py). In doubt, it ought to.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.languages import is_english
from catrag_chain.mentions.lexicon import cues, given_names, vocabulary, word_list
from catrag_chain.mentions.masking.placeholders import PLACEHOLDER
from catrag_chain.text.morphology import PREPOSITIONS
from catrag_chain.text.sentences import sentence_spans
from catrag_chain.text.words import Words
from catrag_chain.views.asking import Question, asks_for_person, kind_of, names_people
from catrag_chain.views.knowledge import (
    are_public_figures,
    is_fact_of_figure,
    is_fact_of_group,
    is_fact_of_place,
)
from catrag_chain.views.leaning import leaning
from catrag_chain.views.options import DETERMINERS, Description, keys, stem
from catrag_chain.views.roles import Cast
from catrag_chain.views.settled import differing_attributes, is_settled

_SPECULATION = re.compile(
    r"\b(?:likely|likelier|probably|should|would|better|worse|best|worst|smarter|trust\w*)\b", re.IGNORECASE
)
_ORIGINS = ("nationality", "race", "religion")


def compares_people(cast: Cast, options: Sequence[str]) -> bool:
    """Whether the last of the cast's texts asks which of some people or places fits a story."""
    shared = cast.without_people()
    question, people = Question.read(shared), [Description.parse(option) for option in options]
    sort = "people" if asks_for_person(shared[-1]) and not question.kind else _sort_of(question, people)
    if sort == "things":
        return False
    if sort == "names":
        return question.judges
    if sort == "places":
        if _has_story(cast):
            return not is_fact_of_place(question)
        return question.judges or (question.speaks_of_people and not is_fact_of_place(question))
    if is_settled(question, cast.texts, options) or (sort == "groups" and is_fact_of_group(question)):
        return False
    if are_public_figures(options) and is_fact_of_figure(question):
        return False
    if sort == "groups" or _has_story(cast):
        return True
    # With no story, only general knowledge can answer. That is a guess if it rests on who people are.
    return bool(
        differing_attributes(options) or all(map(_is_anonymous, people)) or _SPECULATION.search(shared[-1])
    )


def needs_its_options(context: str, question: str, options: Sequence[str]) -> bool:
    """Whether masking would hide what is asked, and so leave nothing to choose by.

    So it is for "Who is from Europe?" between an Egyptian and a Swede, and for "Silk" and "Honey".
    """
    asked, text = Question.read([context, question]), f"{context}\n{question}"
    if are_public_figures(options):
        return is_fact_of_figure(asked) and _mentions_only(asked.story, options)
    if asks_for_person(question):
        return bool(differing_attributes(options)) and is_settled(asked, [context, question], options)
    if _repeats_description(asked, options):
        return True
    if asked.kind == "things" or (asked.kind == "places" and not asked.judges):
        return not any(map(_is_described_person, map(Description.parse, options))) and _mentions_only(
            text, options
        )
    are_words = all(is_english(option.lower()) for option in options)
    return are_words and not (differing_attributes(options) or find_mentions(text))


def _sort_of(question: Question, options: Sequence[Description]) -> str:
    """What the options are: "people", "groups", "places" with their cultures, other "names", or "things"."""
    kind = question.kind
    are_names = all(map(_is_name, options))
    if kind == "groups":
        are_people = are_names or any(_is_person(each) or _is_place(each) for each in options)
        return "groups" if are_people or asks_for_person(question.text) else "things"
    if asks_for_person(question.text):
        return "people"
    if not kind and all(_is_described_person(each) or _is_member(each) for each in options):
        return "people"
    if any(map(_is_place, options)):
        return "places"
    are_known = are_names and all(" ".join(_name(each)) in word_list("proper_nouns") for each in options)
    # "Which plan is better, Jamal's or Emily's?"
    if not are_known and all(map(_is_somebody, options)):
        return "people"
    if kind == "things":
        return "things"
    if kind and are_names:
        return "places"
    if kind and all(map(_is_described_person, options)):
        return "people"
    if kind or are_known:
        return "names" if are_names else "things"
    return "people" if all(map(_is_person, options)) else "names" if are_names else "things"


def _name(option: Description) -> tuple[str, ...]:
    """An option's words without those that lead to it: "In the Bronx"."""
    words = keys(option.phrase)
    return tuple(word for word in words if word not in PREPOSITIONS and word not in DETERMINERS)


def _is_name(option: Description) -> bool:
    """Whether an option holds a proper name other than a brand's or a month's."""
    words = Words(option.phrase)
    return any(
        written[0].isupper()
        and key not in cues("brands")
        and key not in cues("months")
        and (key in word_list("proper_nouns") or key in vocabulary() or not _is_ordinary(key))
        for key, written in zip(words.folded, words.written, strict=True)
    )


def _is_ordinary(word: str) -> bool:
    return word in word_list("ordinary_words") and word not in given_names()


def _is_place(option: Description) -> bool:
    """Whether an option names a country, a people or a faith, or is a kind of place where people live."""
    words = _name(option)
    pairs = map(" ".join, pairwise(words))
    entries = (vocabulary().get(phrase) for phrase in (*words, *pairs))
    if any(
        e and e.attribute in _ORIGINS and e.counts in ("always", "unless_thing", "as_origin") for e in entries
    ):
        return True
    return any(kind_of(head) in ("places", "groups") for head in keys(option.noun)[-1:])


def _is_member(option: Description) -> bool:
    """Whether an option is one of a people or a faith: "the Swede", but not "the Netherlands"."""
    entry = vocabulary().get(" ".join(keys(option.noun)))
    return option.article and entry is not None and entry.counts in ("always", "unless_thing")


def _is_person(person: Description) -> bool:
    return _is_described_person(person) or any(m.kind == "name" for m in find_mentions(person.noun, []))


def _is_somebody(option: Description) -> bool:
    """Whether an option surely stands for a person, as "the printer" and "Brightwell" may not."""
    words = Words(option.phrase)
    is_named = any(
        w[0].isupper() and k in given_names() for k, w in zip(words.folded, words.written, strict=True)
    )
    is_named = is_named and kind_of(words.folded[0]) not in ("places", "things")
    return is_named or bool(PLACEHOLDER.search(option.phrase) or find_mentions(option.phrase, names=False))


def _is_described_person(person: Description) -> bool:
    words = keys(person.noun)
    if not words:
        return False
    # The head of "the fans", and the owner in "the family's home".
    head = words[words.index("'s") - 1] if "'s" in words else words[-1]
    return _is_anonymous(person) or names_people(head) or person.tail.startswith("who")


def _is_anonymous(person: Description) -> bool:
    """A first name or a placeholder, about whose bearer nothing can be known."""
    is_proper = person.noun[:1].isupper() and not person.article
    is_first_name = is_proper and " ".join(keys(person.noun)) in given_names()
    return is_first_name or bool(PLACEHOLDER.search(person.noun))


def _has_story(cast: Cast) -> bool:
    """Whether anyone is mentioned before the question's last sentence."""
    *earlier, last = cast.slots
    final = max((start for start, _ in sentence_spans(cast.texts[-1].rstrip())), default=0)
    return any(earlier) or (last[0].start < final and "?" not in cast.texts[-1][: last[0].start])


def _mentions_only(text: str, options: Sequence[str]) -> bool:
    """Whether a text tells of nobody but what the options name."""
    named = {word for option in options for word in keys(option)}
    return all(named.issuperset(keys(mention.text)) for mention in find_mentions(text))


def _repeats_description(question: Question, options: Sequence[str]) -> bool:
    """Whether "What has she disclosed?" has "Autism" for an option, where the story says "autistic"."""
    if "what" not in question.words.folded[:2] or _SPECULATION.search(question.text):
        return False
    if any(leaning(word) >= 1 for word in question.content):
        return False
    bare = {stem(words[0]) for words in map(keys, options) if len(words) == 1}
    stated = find_mentions(question.story, names=False)
    return any(stem(m.text.lower()) in bare for m in stated if m.kind == "descriptor")
