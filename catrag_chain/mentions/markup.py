"""HTML and XML tags, which are never words of the text."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.spans import Span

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
_ANY_TAG = re.compile(r"(?:<|&lt;|\\++u003[cC])(\\*+/)?[A-Za-z][^<>]{0,200}?(?:>|&gt;|\\++u003[eE])")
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
    unclosed = unopened = 0
    for tag in tags:
        if not tag[1]:
            unclosed += "wbr" not in tag[0]
        elif unclosed:
            unclosed -= 1
        else:
            unopened += 1
    first, last = start, end
    for tag in reversed(
        list(_ANY_TAG.finditer(text, max(0, start - _LONGEST_TAG), start)) if unopened else []
    ):
        if unopened and tag.end() == first and not tag[1]:
            first, unopened = tag.start(), unopened - 1
    while unclosed and (closing := _ANY_TAG.match(text, last)) and closing[1]:
        last, unclosed = closing.end(), unclosed - 1
    if not (unclosed or unopened):
        return [(first, last)]
    edges = [start, *(edge for tag in tags for edge in tag.span()), end]
    parts = (_PART.search(text, *gap) for gap in zip(edges[::2], edges[1::2], strict=True))
    return [part.span() for part in parts if part]
