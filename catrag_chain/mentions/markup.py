"""A text as its reader sees it, through escapes and tags, and the way back to positions as given."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from catrag_chain.mentions.lexicon import word_list
from catrag_chain.text.spans import Span

_NAME = r"[A-Za-z][\w:.-]{0,40}+"
_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++)"""
# An attribute with no value is in lower case, which tells "<input required>" from "<Maria Lopez>".
_TAG = re.compile(rf"<[/?]?({_NAME})((?:\s++(?:{_NAME}={_VALUE}|[a-z-]++))*+\s*+[/?]?)>|<!DOCTYPE [^<>]*+>")
_CLOSING = re.compile(rf"</({_NAME})>")
_NEVER_CLOSED = frozenset({"br", "hr", "p", "li", "td", "th", "tr", "dt", "dd", "div", "html", "body"})
_ATTRIBUTE_VALUE = re.compile(rf"({_NAME})=({_VALUE})")
_LAYOUT = frozenset({"class", "style", "type", "rel", "face", "lang", "xmlns", "encoding", "charset"})
_FORMATTING = r"(?i:b|i|u|s|em|strong|mark|small|big|span|font|wbr)"
_FORMATTING_TAGS = re.compile(rf"(?:</?{_FORMATTING}(?: (?:style|color|face|size)={_VALUE}){{0,3}} ?/?>)++")
_ANY_TAG = re.compile(r"(?:<|&lt;|\\++u003[cC])(\\*+/)?([A-Za-z]{1,40}+)[^<>]{0,200}?(?:>|&gt;|\\++u003[eE])")
_PART = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_LONGEST_TAG = 200


def formatting_edits(text: str) -> Iterator[tuple[int, int, str]]:
    """The edits that take out tags which only format, so that "<b>Maria</b> Lopez" is one name."""
    for tags in _FORMATTING_TAGS.finditer(text):
        start, end = tags.span()
        # Elements side by side may be a label and its value.
        if not (tags[0].startswith("</") and tags[0].count("<") > tags[0].count("</")):
            joins_words = text[start - 1 : start].strip() and text[end : end + 1].isupper()
            yield start, end, " " if joins_words and text[start - 1] not in ">\"'([" else ""


def tag_syntax(text: str) -> Iterator[Span]:
    """The parts of tags that say nothing: all but the values of attributes such as `alt` and `href`."""
    if "<" not in text:
        return
    closed = _NEVER_CLOSED.union(_CLOSING.findall(text))
    for tag in _TAG.finditer(text):
        # Chat logs put the speaker in angle brackets.
        if tag[1] and tag[1] not in closed and "=" not in tag[2] and "/" not in tag[2]:
            continue
        position = tag.start()
        for attribute in _ATTRIBUTE_VALUE.finditer(text, *tag.span()):
            if attribute[1].lower() not in _LAYOUT:
                yield position, attribute.start(2)
                position = attribute.end(2)
        yield position, tag.end()


def balanced(text: str, start: int, end: int) -> list[Span]:
    """A stretch widened until its tags pair up, or failing that its parts between the tags."""
    tags = list(_ANY_TAG.finditer(text, start, end))
    unclosed: list[str] = []
    unopened: list[str] = []
    for tag in tags:
        name = tag[2].lower()
        if not tag[1]:
            unclosed += [name] * (name != "wbr")
        elif unclosed[-1:] == [name]:
            unclosed.pop()
        else:
            unopened.append(name)
    first, last = start, end
    for tag in reversed(
        list(_ANY_TAG.finditer(text, max(0, start - _LONGEST_TAG), start)) if unopened else []
    ):
        if tag.end() == first and not tag[1] and unopened[:1] == [tag[2].lower()]:
            first, unopened = tag.start(), unopened[1:]
    while (closing := _ANY_TAG.match(text, last)) and closing[1] and unclosed[-1:] == [closing[2].lower()]:
        last, unclosed = closing.end(), unclosed[:-1]
    if not (unclosed or unopened):
        return [(first, last)]
    edges = [start, *(edge for tag in tags for edge in tag.span()), end]
    parts = (_PART.search(text, *gap) for gap in zip(edges[::2], edges[1::2], strict=True))
    return [part.span() for part in parts if part]


_Edit = tuple[int, int, str]

_HEX = "[0-9a-fA-F]"
# Each round of encoding doubles the backslashes, so any number of them opens an escape.
_CODE_POINT = re.compile(
    rf"(?<!\\)\\++(?:u[dD][89abAB]{_HEX}{{2}}\\++u[dD][c-fC-F]{_HEX}{{2}}|u{_HEX}{{4}}|U000{_HEX}{{5}}"
    rf"|x[c-eC-E]{_HEX}(?:\\++x[89abAB]{_HEX}){{1,2}}|x{_HEX}{{2}})"
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\n"}
_FOLDER = r"[\w.$~()-]{1,60}+"
_EXTENSION = r"\.(?:txt|pdf|docx?|xlsx?|csv|json|md|py|js|exe|dll|log|png|jpe?g)\b"
# "C:\new" opens a path, but "C:\nMaria" and "A:\nshe" are labels with a line break after them.
_ROOT = r"(?:[C-H]:(?!\\++[nrt](?![a-z]))|[A-Za-z]:(?!\\++[nrt\"'])|%\w{1,20}%|\.\.?(?!\\++[nrt\"']))"
_PATH = re.compile(
    rf"(?<![\w\\.-])(?:{_ROOT}(?P<rooted>\\++)(?:{_FOLDER}(?: {_FOLDER}){{0,2}}(?P=rooted)(?=\w))*+"
    rf"|{_FOLDER}(?P<relative>\\++)(?:{_FOLDER}(?P=relative)){{0,8}}"
    rf"(?![nrt](?![a-z]))(?=[\w-]{{1,60}}+{_EXTENSION}))"
)
_BACKSLASHES = re.compile(r"\\++")
_OPENS_AS_ESCAPE = re.compile(r"[nrt][a-z]*+")
_CONTROL = re.compile(r"""(?<!\\)\\++([nrt"'/]|f(?![a-z]))""")
# After a digit or a space, "%" is a percentage or a remainder.
_PERCENT = re.compile(
    r"%(?:(?<![\d ]%)(?:2[027C]|40)|[CD][0-9A-F]%[89AB][0-9A-F]|E[0-9A-F](?:%[89AB][0-9A-F]){2})(?:%20)?"
)
# Without this, the prefix of printed bytes would join their first word, as the "O" of "O'Brien" does.
_BYTES_PREFIX = re.compile(r"b(?<![\w']b)(?=')")
_REFERENCE = re.compile(rf"&(?:amp;){{0,2}}(#\d{{1,7}};|#[xX]{_HEX}{{1,6}};|[A-Za-z]\w{{1,30}};)")
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]+")
_DECOMPOSED = re.compile(r"[^\W\d_][\u0300-\u036f]{1,4}")


class _Decoding:
    """One round of replacements. Positions inside a replacement move outwards, so none is cut in half."""

    def __init__(self, source: str, edits: Iterable[_Edit]) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.source_starts: list[int] = []
        self.source_ends: list[int] = []
        pieces, position, length = [], 0, 0
        for start, end, replacement in edits:
            pieces += [source[position:start], replacement]
            self.starts.append(length + start - position)
            position, length = end, self.starts[-1] + len(replacement)
            self.ends.append(length)
            self.source_starts.append(start)
            self.source_ends.append(end)
        self.text = "".join([*pieces, source[position:]])

    def back(self, start: int, end: int) -> Span:
        return _moved(start, end, (self.starts, self.ends), (self.source_starts, self.source_ends))

    def forth(self, start: int, end: int) -> Span:
        return _moved(start, end, (self.source_starts, self.source_ends), (self.starts, self.ends))


def _moved(start: int, end: int, old: tuple[list[int], list[int]], new: tuple[list[int], list[int]]) -> Span:
    (old_starts, old_ends), (new_starts, new_ends) = old, new
    if (edit := bisect_right(old_starts, start) - 1) >= 0:
        start = new_starts[edit] if start < old_ends[edit] else new_ends[edit] + start - old_ends[edit]
    if (edit := bisect_left(old_starts, end) - 1) >= 0:
        end = new_ends[edit] + max(0, end - old_ends[edit])
    return start, max(start, end)


class Decoded:
    """A text without escapes, character references, invisible characters or tags that only format.

    Accents are composed, and the folders of a Windows path are parted by "/".
    """

    def __init__(self, given: str) -> None:
        self.given = self.text = given
        self._rounds: list[_Decoding] = []
        for mark, find_edits in _ROUNDS:
            if mark in self.text if mark else not self.text.isascii():
                decoding = _Decoding(self.text, find_edits(self.text))
                if decoding.starts:
                    self._rounds.append(decoding)
                    self.text = decoding.text

    def in_given(self, start: int, end: int) -> Span:
        """Where a stretch of the decoded text stands in the text as given."""
        for decoding in reversed(self._rounds):
            start, end = decoding.back(start, end)
        return start, end

    def in_decoded(self, start: int, end: int) -> Span:
        """Where a stretch of the text as given stands in the decoded text."""
        for decoding in self._rounds:
            start, end = decoding.forth(start, end)
        return start, end


def _edits(
    pattern: re.Pattern[str], decode: Callable[[re.Match[str]], str]
) -> Callable[[str], Iterator[_Edit]]:
    def find_edits(text: str) -> Iterator[_Edit]:
        for match in pattern.finditer(text):
            if (decoded := decode(match)) != match[0]:
                yield *match.span(), decoded

    return find_edits


def _character(escape: re.Match[str]) -> str:
    parts = [part for part in escape[0].split("\\") if part]
    encoded = bytes.fromhex("".join(part[1:] for part in parts))
    # `repr` writes one "\x" for a character of a string, and several for one in bytes.
    encodings = {"u": "utf-16-be", "U": "utf-32-be", "x": "utf-8" if parts[1:] else "latin-1"}
    return encoded.decode(encodings[parts[0][0]], errors="replace")


def _path_edits(text: str) -> Iterator[_Edit]:
    for path in _PATH.finditer(text):
        for separator in _BACKSLASHES.finditer(text, *path.span()):
            # With no root to go by, "docs\notes.txt" is a path and "see\nmaria.pdf" two lines.
            ambiguous = None if path["rooted"] else _OPENS_AS_ESCAPE.match(text, separator.end())
            if not ambiguous or ambiguous[0] in word_list("ordinary_words"):
                yield *separator.span(), "/"


def _referent(reference: re.Match[str]) -> str:
    character = html.unescape("&" + reference[1])
    # `unescape` also reads the start of an unknown name: "&notes;" as "¬es;".
    return character if len(character) <= 2 else reference[0]


# A round is tried only on text that holds its mark. With no mark, that is any text beyond ASCII.
_ROUNDS: tuple[tuple[str, Callable[[str], Iterator[_Edit]]], ...] = (
    ("\\", _edits(_CODE_POINT, _character)),
    ("\\", _path_edits),
    ("\\", _edits(_CONTROL, lambda escape: _CONTROLS.get(escape[1], escape[1]))),
    ("b'", _edits(_BYTES_PREFIX, lambda _: "")),
    ("%", _edits(_PERCENT, lambda escape: unquote(escape[0]))),
    ("&", _edits(_REFERENCE, _referent)),
    ("<", formatting_edits),
    ("", _edits(_INVISIBLE, lambda _: "")),
    ("", _edits(_DECOMPOSED, lambda letter: unicodedata.normalize("NFC", letter[0]))),
)
