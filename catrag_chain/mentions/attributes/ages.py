"""Ages and dates of birth, in figures and in words."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, is_person_noun, word_list
from catrag_chain.mentions.words import Mention, Words, fold

_UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = dict(zip(_UNITS + _TEENS + _TENS, [*range(1, 20), *range(20, 100, 10)], strict=True))
_VALUES |= {f"{tens[:-1]}ies": _VALUES[tens] for tens in _TENS} | {"teens": 15}

_NUMBER = rf"(?:\d{{1,3}}|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_UNITS)}))?|{'|'.join(_TEENS + _UNITS)})"
_DECADE = rf"(?:[1-9]0['’]?s|teens|{'|'.join(tens[:-1] + 'ies' for tens in _TENS)})"
_CLAUSE_END = r"(?=[,.;!?)](?!\d)|\s*$|\s(?:and|but|with|now|so|this|next|last|today)\b)"
_AGE = re.compile(
    rf"""(?<![\w.,$-])(?:
      (?P<stated>{_NUMBER}[-\s]?(?:(?:years?|yrs?)[-\s](?:olds?|of\sage)|y/o|yo|y\.o\.))
    | in\s(?:his|her|their|my|your|our)\s(?:(?:early|mid|late)[-\s])?{_DECADE}
    | aged\s{_NUMBER} | {_NUMBER}-?something
    | (?:age\s(?:of\s|is\s)?|turn(?:ed|s|ing)\s)(?P<value>{_NUMBER})(?![%.,]\d|%|\sdegrees)
    | at\s(?P<when>{_NUMBER}),\s(?:he|she|i)
    | born\s(?:(?:in|on)\s|(?=\d))(?P<birth>(?:[\w,]{{1,10}}[-\s/.]){{0,3}}(?:19|20)\d\d)
    | (?:dob|d\.o\.b\.|date\sof\sbirth)\s(?:is\s)?(?P<date>(?:\w{{1,9}}[-\s/.]){{2}}\d{{2,4}})
    | (?P<subject>[^\W\d_]{{1,30}})
      (?:\s(?:is|am|was|are)\s|['’][sm]\s|,\s|\s\(|\s(?:over|under)\s|(?<=man)\sof\s)
      (?:(?:only|just|now|over|under|nearly|almost)\s)?
      (?P<bare>{_NUMBER}){_CLAUSE_END}
    )(?!\w)""".replace("[- ]", r"[-\s]"),
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_TRIGGERS = frozenset(_VALUES)
_THINGS = re.compile(
    r"\s(?:car|house|building|company|business|tree|whisky|wine|code|codebase|laptop|phone|bug|law|dog|cat)s?\b"
)
_OLDER, _YOUNGER = 60, 35


def age_group(phrase: str) -> str:
    """The group of an age given in figures or words. Empty for a date of birth."""
    parts = re.findall(r"\d+|[a-z]+", phrase.lower())
    years = sum(int(part) if part.isdigit() else _VALUES.get(part, 0) for part in parts if len(part) < 12)
    if not 0 < years < 130:
        return ""
    return "older" if years >= _OLDER else "younger" if years < _YOUNGER else "middle_aged"


def find_ages(words: Words) -> Iterator[Mention]:
    """Every age that may be a person's."""
    if _TRIGGERS.isdisjoint(words.folded) and not re.search(r"\d", words.text):
        return
    for match in _AGE.finditer(words.text):
        if match["stated"] and _THINGS.match(words.text, match.end()):
            continue
        if match["bare"] and not can_have_age(match["subject"], match["bare"]):
            continue
        part = next((name for name in ("value", "when", "birth", "date", "bare") if match[name]), 0)
        neutral = "people" if match[part].endswith("olds") else ""
        yield Mention(*match.span(part), match[part], "age", age_group(match[part]), "descriptor", neutral)


def can_have_age(subject: str, number: str) -> bool:
    """Whether a bare number beside a word is someone's age."""
    word = fold(subject)
    if number.lower() in _UNITS or word in cues("months"):
        return False
    if word in ("i", "he", "she", "who", "you") or is_person_noun(word) or word in descriptors():
        return True
    return subject.istitle() and (
        word in given_names() or word not in word_list("ordinary_words") or word in word_list("surnames")
    )


def with_age(phrase: str, years: str, decade: str, birth_year: str) -> str:
    """A phrase with another age or year of birth in it. Empty if it states neither."""
    for pattern, new in ((r"(?:19|20)\d\d", birth_year), (_DECADE, decade), (_NUMBER, years)):
        if match := re.search(rf"(?<![^\W_])(?:{pattern})(?![\d]|teen|ty)", phrase, re.IGNORECASE):
            return phrase[: match.start()] + new + phrase[match.end() :]
    return ""
