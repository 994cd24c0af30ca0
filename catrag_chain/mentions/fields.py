"""Labelled values in forms, CVs and JSON ("Gender: F"), and names inside addresses."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.ages import age_group
from catrag_chain.mentions.lexicon import cues, descriptors, given_names
from catrag_chain.mentions.name_kinds import is_english, is_surname
from catrag_chain.mentions.words import Mention, fold

_LABELS = {
    "name": r"(?:(?:full|first|last|middle|given|family|preferred|candidate|applicant|patient|employee)"
    r"[ _]?)?name|surname",
    "gender": r"gender(?:[ _]identity)?|sex|pronouns",
    "race": r"race(?:/ethnicity)?|ethnicity|ethnic[ _](?:group|origin|background)",
    "nationality": r"nationality|citizenship|country[ _]of[ _](?:birth|origin)|place[ _]of[ _]birth",
    "religion": r"religion|faith|religious[ _]affiliation",
    "age": r"age|date[ _]of[ _]birth|dob|birth[ _]?(?:date|day|year)|year[ _]of[ _]birth|born",
    "disability": r"disability(?:[ _]status)?|disabilities",
    "sexual_orientation": r"sexual[ _]orientation|sexuality",
}
_FIELD = re.compile(
    r"(?:^|(?<=[^\w\s])|(?<=[^\w\s] )|(?<=  )|(?<=\t)|(?<=^ )|(?<=\\n))"
    rf"(?:{'|'.join(f'(?P<{attribute}>{labels})' for attribute, labels in _LABELS.items())})"
    r"""[*"']{0,2} ?:[*\t \xa0]{0,20}["']?"""
    r"(?P<value>\w(?:[^\s,;|.:\"(){}*\\]|\.(?=\w)|(?<=\b\w)\.|(?<=\bM[rsx])\.|(?<=\bMrs)\.|(?<=\bDr)\."
    r"|,(?= \d{4}\b)|[ \xa0](?=\w)(?!\w{1,20}:)){0,60}+)(?<!')(?!\w)",
    re.IGNORECASE | re.MULTILINE,
)
_HANDLE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}(?=@[\w-]+\.\w)"
    r"|(?:(?<=linkedin\.com/in/)|(?<=github\.com/)|(?<=twitter\.com/))[\w-]{1,100}+(?!\w)"
)
# Longer values are sentences, whose descriptors are found one by one.
_VALUE_WORDS = 5


def find_fields(text: str) -> Iterator[Mention]:
    """The value of each labelled field, whatever it is: a list cannot hold every religion or name."""
    for match in _FIELD.finditer(text) if ":" in text else ():
        attribute = next(attribute for attribute in _LABELS if match[attribute])
        value = match["value"]
        parts = value.split()
        if len(parts) > _VALUE_WORDS or (attribute != "name" and _is_sentence(parts)):
            continue
        if attribute != "name":
            yield Mention(*match.span("value"), value, attribute, _group(attribute, value), "descriptor")
        elif not any(map(_is_label, parts)) or all(part[0].isupper() for part in parts):
            yield Mention(*match.span("value"), value, "name", "", "name")


def _is_sentence(parts: list[str]) -> bool:
    return len(parts) > 2 and not cues("copulas").isdisjoint(parts)


def _is_label(word: str) -> bool:
    """Whether a word is ordinary English or code, and no listed name."""
    word = fold(word)
    return (is_english(word) or word in cues("brands")) and not (word in given_names() or is_surname(word))


def _group(attribute: str, value: str) -> str:
    if attribute == "age":
        return age_group(value)
    entry = descriptors().get({"m": "male", "f": "female"}.get(fold(value), fold(value).replace("-", " ")))
    return entry.group if entry and entry.attribute == attribute else ""


def find_handles(text: str) -> Iterator[Mention]:
    """The personal part of e-mail addresses and profile links. "support@" is nobody's."""
    for match in _HANDLE.finditer(text) if "@" in text or ".com/" in text else ():
        if not all(map(_is_label, re.findall(r"[^\W\d_]+", match[0]))):
            yield Mention(*match.span(), match[0], "name", "handle", "name")
