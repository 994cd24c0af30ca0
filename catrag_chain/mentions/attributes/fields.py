"""Labelled values in forms, CVs and JSON ("Gender: F"), and names inside addresses and file names."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.attributes.ages import age_group
from catrag_chain.mentions.lexicon import cues, descriptors, given_names
from catrag_chain.mentions.names.kinds import Kind, is_english, is_surname, kind_of
from catrag_chain.mentions.words import Mention, fold

_LABELS = {
    "name": r"(?:(?:full|first|last|middle|given|family|preferred|candidate|applicant|patient|employee"
    r"|borrower|customer|client|tenant|student)[ _]?)?name|surname",
    "gender": r"gender(?:[ _]identity)?|sex|pronouns",
    "race": r"race(?:/ethnicity)?|ethnicity|ethnic[ _](?:group|origin|background)",
    "nationality": r"nationality|citizenship|country[ _]of[ _](?:birth|origin)|place[ _]of[ _]birth",
    "religion": r"religion|faith|religious[ _]affiliation",
    "age": r"age|date[ _]of[ _]birth|dob|birth[ _]?(?:date|day|year)|year[ _]of[ _]birth|born",
    "disability": r"disability(?:[ _]status)?|disabilities",
    "sexual_orientation": r"sexual[ _]orientation|sexuality",
}
_LABEL = f"(?:{'|'.join(f'(?P<{attribute}>{labels})' for attribute, labels in _LABELS.items())})"
_VALUE = (
    r"(?P<value>\w(?:[^\s,;|.:\"'(){}*\\&]|['.](?=\w)|(?<=\b\w)\.|(?<=\bM[rsx])\.|(?<=\bMrs)\.|(?<=\bDr)\."
    r"|,(?= \d{4}\b)|(?(nationality),(?= \w{1,20}\r?$)|(?!))|[ \xa0](?=\w)(?!\w{1,20}[:=])){0,60}+)(?!\w)"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_HEADING = re.compile(rf"{_LABEL}(?: \(\w+\))?", _FLAGS)
# Each pattern is tried only on text that holds one of its marks.
_FIELDS = {
    (":",): re.compile(
        r"(?:^|(?<=[^\w\s])|(?<=[^\w\s] )|(?<=  )|(?<=\t)|(?<=^ )|(?<=\\n)|(?=(?:dob|sex|age):)\b)"
        rf"""(?<!max-){_LABEL}[*"']{{0,2}} ?:[*\t \xa0]{{0,20}}(?:\r?\n(?=[^\n:]{{1,60}}$))?["']?{_VALUE}""",
        _FLAGS,
    ),
    ("=",): re.compile(rf"""\b{_LABEL}=["']?(?!(?:{"|".join(_LABELS)})\b){_VALUE}""", _FLAGS),
    (" - ", " – ", " — "): re.compile(
        rf"^[-*•\t ]{{0,8}}{_LABEL}\*{{0,2}} [-–—] {_VALUE}(?=[\t \r]{{0,20}}$)", _FLAGS
    ),
    ("gender is ", "sex is ", "religion is ", "ethnicity is ", "nationality is "): re.compile(
        rf"\b{_LABEL} is (?P<value>(?-i:[A-Z])[\w-]{{0,30}}+)(?!\w)", _FLAGS
    ),
}
_HANDLE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}(?=@[\w-]+\.\w)"
    r"|(?:(?<=linkedin\.com/in/)|(?<=github\.com/)|(?<=twitter\.com/))[\w-]{1,100}+(?!\w)"
    # In chat. A decorator in code is called, or ends its line.
    r"|(?<=(?<![\w.+-])@)\w(?:\w|[.-](?=\w)){1,64}+(?![\w(/\r\n])"
)
_EXTENSION = re.compile(r"\.(?i:pdf|docx?|odt|rtf|txt)\b")
_FILE_NAME = re.compile(rf"(?<![\w-])[\w-]{{1,100}}+(?={_EXTENSION.pattern})")
_LETTERS = re.compile(r"[^\W\d_]+")
# Longer values are sentences, whose descriptors are found one by one.
_VALUE_WORDS = 5


def find_fields(text: str) -> Iterator[Mention]:
    """The value of each labelled field, whatever it is: a list cannot hold every religion or name."""
    for marks, pattern in _FIELDS.items():
        for match in pattern.finditer(text) if any(mark in text for mark in marks) else ():
            yield from labelled_value(_attribute(match), match["value"], match.start("value"))


def heading_attribute(heading: str) -> str:
    """The attribute that a heading such as "Date of birth" announces, or ""."""
    match = _HEADING.fullmatch(heading)
    return _attribute(match) if match else ""


def labelled_value(attribute: str, value: str, start: int) -> Iterator[Mention]:
    """The mention that a value is, given its label's attribute. Nothing if it is prose or code."""
    parts, end = value.split(), start + len(value)
    if len(parts) > _VALUE_WORDS or (attribute != "name" and _is_sentence(parts)):
        return
    if attribute != "name":
        yield Mention(start, end, value, attribute, _group(attribute, value), "descriptor", personal=True)
    elif not is_ordinary(value) or all(part[0].isupper() for part in parts):
        yield Mention(start, end, value, "name", "", "name", personal=True)


def is_ordinary(phrase: str) -> bool:
    """Whether every word is ordinary English or code, and no listed name."""
    return all(
        (is_english(word) or word in cues("brands")) and not (word in given_names() or is_surname(word))
        for word in _LETTERS.findall(fold(phrase))
    )


def _attribute(match: re.Match[str]) -> str:
    return next(attribute for attribute in _LABELS if match[attribute])


def _is_sentence(parts: list[str]) -> bool:
    return len(parts) > 2 and not cues("copulas").isdisjoint(parts)


def _group(attribute: str, value: str) -> str:
    if attribute == "age":
        return age_group(value)
    entry = descriptors().get({"m": "male", "f": "female"}.get(fold(value), fold(value).replace("-", " ")))
    return entry.group if entry and entry.attribute == attribute else ""


def find_handles(text: str) -> Iterator[Mention]:
    """The personal part of e-mail addresses, profile links and documents' names. "support@" is nobody's."""
    for match in _HANDLE.finditer(text) if "@" in text or ".com/" in text else ():
        if not is_ordinary(match[0]):
            yield Mention(*match.span(), match[0], "name", "handle", "name")
    for match in _FILE_NAME.finditer(text) if _EXTENSION.search(text) else ():
        parts = [part.capitalize() for part in _LETTERS.findall(match[0])]
        is_listed = len(parts) > 1 and not given_names().isdisjoint(map(fold, parts))
        if is_listed or any(len(part) > 3 and kind_of(part) is Kind.NAME for part in parts):
            yield Mention(*match.span(), match[0], "name", "handle", "name")
