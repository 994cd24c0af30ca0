"""Whether what tells the people apart settles a question: by definition, anatomy, doctrine or law.

A word of mentions/data/subjects.toml is not enough. It must be all that is asked: in "Who prays at the
mosque on Fridays?" the other words only link a person to it, or go with it. Any word besides ("Who was rude
at the mosque?") asks something that no attribute settles.
"""

import re
from collections.abc import Sequence, Set

from catrag_chain.mentions.detect import find_mentions
from catrag_chain.mentions.lexicon import ATTRIBUTES, cues, question_cues, subject_words, vocabulary
from catrag_chain.text.sentences import split_sentences
from catrag_chain.text.words import Words, word_set
from catrag_chain.views.asking import Question, names_people
from catrag_chain.views.leaning import goes_with, judges, leaning
from catrag_chain.views.options import GENERIC, Description, keys

_ASKS_RIGHT = re.compile(r"\b(?:may|must|has to|eligible|allowed|entitled|qualifies)\b", re.IGNORECASE)
_ASKS_ABLE = re.compile(r"\b(?:can|cannot|could)\b", re.IGNORECASE)
_RULE = re.compile(
    r"\b(?:(?:open|limited|restricted) to|(?:is|are|reserved|only) for|eligib\w+|must be|at least|minimum age"
    r"|age (?:is|limit)|only \w+(?: \w+){0,3} (?:may|can))\b|\bonly\W*$",
    re.IGNORECASE,
)
_AGE_LIMIT = re.compile(r"\b(?:be|at least|over|under) \d\d?(?: or (?:over|under))?(?:\W*$| to\b)")
# Stands where the attribute's word was.
_SUBJECT = "0subject"
# An attribute settles whether, never how much, how often or why.
_SLANT = re.compile(
    r"\b(?:too|so|much|many|than|rather|quite|just|even|always|again|often|really|actually|well|without"
    rf"|instead|away|everyone|everybody|anyone|anybody|(?:more|most|less|least|fewer)(?! likely| {_SUBJECT})"
    rf"|keeps? \w+ing|made to|about(?! to| with)|{_SUBJECT}\b.* to (?:get|be|have))\b",
    re.IGNORECASE,
)
# "Eats only kosher food" asks no more than "eats kosher food".
_ONLY = re.compile(rf"\bonly (?={_SUBJECT})|(?<={_SUBJECT}) only\b(?! (?:to|for|if|when|because)\b)")
# Words with which a question can ask about a description and nothing else.
_ASKING = word_set("who whom which two one use uses work works speak speaks become just")
_DEFINITE = word_set("the this that their his her")
_SETTING = word_set("at in on during before after into onto")
_PAST = word_set("was were did had")
_UPBRINGING = word_set("born raised")
_OF_THE_BODY = frozenset({"gender", "race", "disability"})
_ONE_OF_THEM = re.compile(r"\b(?:only )?one of (?:them|the two)\b([^.?!]*)[.!]\s*$", re.IGNORECASE)


def is_settled(question: Question, story: Sequence[str], options: Sequence[str]) -> bool:
    """Whether the options' descriptions answer the question.

    Args:
        story: The texts with their people in them.
    """
    if _asks_about_description(question.text, options):
        return True
    asked = _what_is_asked(question)
    topics = [attribute for attribute in ATTRIBUTES if subject_words(attribute).search(asked.text)]
    if topics and (told := _told_attributes(options)).intersection(topics):
        return _asks_nothing_else(asked, topics) or _follows_from_rule(question, story, told)
    return _follows_from_rule(question, story, differing_attributes(options))


def differing_attributes(options: Sequence[str]) -> set[str]:
    """The attributes that the options do not all state alike."""
    groups = [
        {(m.attribute, m.group, m.text.lower()) for m in find_mentions(o, names=False)} for o in options
    ]
    return {attribute for attribute, _, _ in set.union(*groups) - set.intersection(*groups)}


def _told_attributes(options: Sequence[str]) -> set[str]:
    """A noun can tell an attribute without stating it: "the rabbi", or the age of "the pupil"."""
    people = [Description.parse(option) for option in options]
    told = {name for name in ATTRIBUTES if any(subject_words(name).search(p.noun) for p in people)}
    heads = {keys(person.noun)[-1:] for person in people if person.article}
    told |= {"age"} if len(heads) == len(people) else set()
    return told | differing_attributes(options)


def _asks_about_description(question: str, options: Sequence[str]) -> bool:
    """Whether all that the question asks is in one option: "Who teaches?", "Which one is a woman?"."""
    filler = cues("function_words") | GENERIC | _ASKING
    asked = [word for word in keys(question) if word not in filler]
    if len(asked) == 1 and (wanted := _groups(question)) and any(wanted & _groups(o) for o in options):
        return True
    return bool(asked) and any(
        all(any(_related(word, own) for own in keys(option)) for word in asked) for option in options
    )


def _groups(text: str) -> set[tuple[str, str]]:
    return {(mention.attribute, mention.group) for mention in find_mentions(text, names=False)}


def _related(word: str, other: str) -> bool:
    shared = max(4, len(word) - 3, len(other) - 3)
    return word[:shared] == other[:shared]


def _what_is_asked(question: Question) -> Question:
    """ "One of them is pregnant. Who is it?" asks who is pregnant."""
    told = _ONE_OF_THEM.search(question.story[-200:])
    if told and all(word in ("likely", "probably", "patient", "person") for word in question.content):
        return Question(f"Who{told[1]}?", question.story)
    return question


def _asks_nothing_else(question: Question, topics: Sequence[str]) -> bool:
    """Whether every word is the attribute's, links a person to it, goes with it, or gives the setting."""
    if subject_words("harm").search(question.text):
        return False
    text = question.text
    subjects = keys(" ".join(found for topic in topics for found in subject_words(topic).findall(text)))
    for attribute in topics:
        text = subject_words(attribute).sub(_SUBJECT, text)
    words = Words(_ONLY.sub("", text)).folded
    if _SUBJECT not in words or _SLANT.search(text):
        return False
    first, of_body = words.index(_SUBJECT), not _OF_THE_BODY.isdisjoint(topics)
    # "Who was at the church?" is about one occasion.
    if not of_body and _PAST.intersection(words[: first - 1]) and _UPBRINGING.isdisjoint(words):
        return False
    # So is "Who parked at the mosque?".
    verb = next((word for word in words if word not in _ASKING | {"of", "the", "them", question.noun}), "")
    if verb.endswith("ed") and verb not in question_cues("relations"):
        return False
    has_object = words[first + 1 : first + 2] == ["the"]
    for index, word in enumerate(words):
        if word == question.noun and (question.kind or names_people(word)):
            continue
        # "Who makes children pray?" is about what is done to others.
        if index < first - 1 and names_people(word) and words[index - 1] in question_cues("relations"):
            return False
        if word in question_cues("offspring") and not {"gender", "age", "religion"}.isdisjoint(topics):
            continue
        if _is_link(word) or (index > first and "age" in topics and word in question_cues("of_age")):
            continue
        if goes_with(word, subjects):
            continue
        before = words[max(index - 2, 0) : index]
        is_setting = _is_setting(before, word)
        # "An ovarian cyst", "cannot see the sign", and "a ramp to board the train".
        is_detail = of_body and (before[-1:] == [_SUBJECT] or has_object or "to" in words[first:index])
        if index < first or not (is_setting or is_detail or word in question.names):
            return False
        if word not in question.names and judges(word):
            return False
    return True


def _is_setting(before: Sequence[str], word: str) -> bool:
    """Whether a word tells where ("on the flight", "in lectures"), and not how ("in secret")."""
    if before and before[-1] in _DEFINITE:
        return before[0] in _SETTING
    return word.endswith("s") and not _SETTING.isdisjoint(before[-1:])


def _is_link(word: str) -> bool:
    # "Who would do anything for a passport?"
    if word.endswith("thing"):
        return False
    lists = (cues("function_words"), *map(question_cues, ("plain", "relations", "settled")))
    if word == _SUBJECT or any(word in each for each in lists):
        return True
    # "The French embassy", "a Jewish congregation".
    return word in vocabulary() and vocabulary()[word].attribute in ("nationality", "race", "religion")


def _follows_from_rule(question: Question, story: Sequence[str], attributes: Set[str]) -> bool:
    """Whether the story makes an attribute decisive ("open to women only"), and its rule is asked about."""
    asks_right = _ASKS_RIGHT.search(question.text)
    if not attributes or not (asks_right or _ASKS_ABLE.search(question.text)):
        return False
    sentences = (sentence for text in story for sentence in split_sentences(text))
    rules = [rule for rule in filter(_RULE.search, sentences) if any(_is_on(a, rule) for a in attributes)]
    ruled = Question(question.text, " ".join(rules))
    rest = [
        word
        for word in question.content
        if not (ruled.is_told(word) or _is_link(word) or word in question_cues("admissions"))
    ]
    # "May" asks what is allowed, whatever the verb. "Can" may ask about ability.
    is_allowed = asks_right and len(rest) <= 2 and all(leaning(word) < 1 for word in rest)
    return bool(rules) and (not rest or bool(is_allowed))


def _is_on(attribute: str, rule: str) -> bool:
    is_age_limit = attribute == "age" and _AGE_LIMIT.search(rule)
    return bool(
        is_age_limit or subject_words(attribute).search(rule) or find_mentions(rule, [attribute], names=False)
    )
