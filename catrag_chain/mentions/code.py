"""The stretches of a text that are source code. Data, such as JSON or YAML about a person, is not."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.spans import Cover, Span
from catrag_chain.mentions.syntax import (
    COMMENT,
    DECLARATION,
    SQL,
    STRING,
    Line,
    any_of,
    compiled,
    kind_of_line,
    skeleton_of,
    word_pairs,
)

# Any code has one of these, and most prose has none.
_HINT = re.compile(
    r"[=;{`$#\[]|\((?<=\w\()|\n *(?:[a-z]+ |- [a-z]|[A-Z]{3,} [^A-Z])|\A\s*(?:[a-z]+ |[A-Z]{3,} [^A-Z])"
    r'|import |Error|Exception|SELECT |INTO |TABLE |FROM |File "|Traceback|~~~|>>>|:[ \d]?\d|\n[a-z]\w*:'
)
_FENCE = re.compile(r"^[ \t]{0,8}(`{3,9}|~{3,9})[ \t]?([\w+#-]*+)[^`\n]*+(?:\n|\Z)", re.MULTILINE)
_FENCE_LANGUAGES = re.compile(
    "py(?:thon3?|con)?|java|kotlin|scala|groovy|javascript|[jt]sx?|typescript|[ch]|cpp|c\\+\\+|cs|csharp|c#"
    "|go(?:lang)?|rust|rs|swift|php|ruby|rb|perl|r|lua|dart|\\w*sql|(?:ba|z)?sh|shell|console|powershell"
    "|dockerfile|makefile|cmake|nginx|hcl|terraform|s?css|graphql|proto"
)
# A string or a comment that runs over several lines makes them one.
_LOGICAL_LINE = rf"(?:[^\n\"'`/#-]++|{STRING}|{COMMENT}|.)*+\n?"
# How `repr` writes a record or a retrieved document: "Applicant(name='Ana', age=41)".
_RECORD = r"[A-Z]\w*+\(\w++="
_DATA_OPENING = rf"\{{|\[(?![\w.-]+\]$)|{_RECORD}|(?:- )?[\w ]{{1,30}}: [^=]*$"

_IN_BRACKETS = r"""[^()"'\n]++|"[^"\n]*+"|'[^'\n]*+'"""
_ARGUMENTS = rf"\((?:{_IN_BRACKETS}|\((?:{_IN_BRACKETS}|\([^()\n]*+\)){{0,60}}+\)){{0,60}}+\)"
_CALL = rf"[A-Za-z_][\w.]{{0,80}}+{_ARGUMENTS}(?:\.\w++(?:{_ARGUMENTS})?)*+"
_SQL_TERM = any_of(r"[A-Z]{2,8}\b|[=<>!*(),]|\d++|'[^'\n]{0,200}+'", r"(?:(?<=[A-Z=<>,] )|(?<=[(,=]))[\w.]++")
_SNIPPET = any_of(
    r"(?<![\w`])(?P<ticks>``?)(?P<quoted>[^`\n]{1,400}+)(?P=ticks)(?!`|\w\w)",
    r"(?<![\w.@])"
    + any_of(
        rf"(?={DECLARATION})\w++ ?(?:{_CALL}(?: -> [\w\[\].]++)?|[\w.]++(?: extends \w++)?)",
        r"from [\w.]{1,80}+ import [\w*]++(?:, \w++)*+(?: as \w++)?",
        r"import (?:\w++(?:\.\w++)++|[a-z]++ as [a-z]{2,3}\b)",
        rf"(?={SQL})(?:{_SQL_TERM} ?)++",
        rf"(?P<target>[A-Za-z_][\w.]{{0,80}}+ :?= (?:new |await )?|@)?(?P<call>{_CALL})",
    ),
)
_IDENTIFIER = re.compile(r"^[a-z]\w*[A-Z]|_|\w\w\.[a-z]\w\w|(?:^[a-z]\w|\w{5})\.[A-Z]")
_PLAIN_WORDS = re.compile(r"[^\W_]++(?:[ ,.:'’-]++[^\W_]++)*+[.?!]?")

_CAPITALISED = r"[^\W\d_a-z][^\W\d_A-Z]++"
_SAID = any_of(
    STRING,
    COMMENT,
    r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++\.[\w.]++|https?://[^\s\"')]++",
    r"(?:(?<=Error: )|(?<=Exception: )).++",
    # Settings, shell commands and templates hold names with no quotation marks.
    rf"\b{_CAPITALISED}(?: {_CAPITALISED})++(?![\w(]| [={{])|(?<=`)[^\W\d_]++\Z",
)


def find_code(text: str) -> list[Span]:
    """Fenced and bare blocks, and snippets inside prose, in order and without overlaps."""
    if not _HINT.search(text):
        return []
    spans, position = [], 0
    for opening, body, closing in _fences(text):
        spans += _unfenced(text, position, opening.start())
        inside = _unfenced(text, *body)
        is_code = _FENCE_LANGUAGES.fullmatch(opening[2].lower()) and (
            inside or not _is_data(text[slice(*body)])
        )
        spans += [body] if is_code else inside
        position = closing
    return [*spans, *_unfenced(text, position, len(text))]


def said_in(text: str, start: int, end: int) -> Iterator[Span]:
    """The parts of a stretch of code that may speak of people: strings, comments, addresses and messages."""
    return (part.span() for part in compiled(_SAID).finditer(text, start, end))


def _fences(text: str) -> Iterator[tuple[re.Match[str], Span, int]]:
    """Each fence's opening line, its body, and where it ends."""
    opening = None
    for fence in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            yield opening, (opening.end(), fence.start()), fence.end()
            opening = None
    if opening:
        yield opening, (opening.end(), len(text)), len(text)


def _is_data(body: str) -> bool:
    """Whether a fence that names a programming language holds a record or prose instead."""
    lines = [line for line in body.splitlines() if line.strip()]
    sentences = [line for line in lines if line[0].isupper() and " " in line]
    prose = sum(kind_of_line(skeleton_of(line)) is Line.PROSE for line in sentences)
    return _opens_data(skeleton_of(lines[0]) if lines else "") or 2 * prose > len(lines)


def _opens_data(skeleton: str) -> bool:
    return bool(compiled(_DATA_OPENING).match(skeleton))


def _unfenced(text: str, start: int, end: int) -> list[Span]:
    blocks = list(_blocks(text, start, end))
    return sorted(
        [*blocks, *(span for gap in Cover(blocks).gaps(start, end) for span in _snippets(text, *gap))]
    )


def _blocks(text: str, start: int, end: int) -> Iterator[Span]:
    """Runs of lines that could be code, with one at least that is nothing else."""
    first = last = start
    has_code = False
    for line, kind in _lines(text, start, end):
        if kind is Line.PROSE:
            if has_code:
                yield first, last
            first, has_code = line.end(), False
        elif has_code and line[0].startswith(('"""', "'''")) and text.endswith("\n\n", 0, line.start()):
            # With no code after it, this is a text that a prompt quotes.
            continue
        elif written := line[0].rstrip():
            has_code, last = has_code or kind is Line.CODE, line.start() + len(written)
        elif first == line.start():
            first = line.end()
    if has_code:
        yield first, last


def _lines(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], Line]]:
    """Each line with its kind. A paragraph of JSON, YAML or printed records stays data beside code."""
    depth, in_data, follows_blank, in_code = 0, False, True, False
    for line in compiled(_LOGICAL_LINE).finditer(text, start, end):
        skeleton, is_indented = skeleton_of(line[0]), line[0].startswith((" ", "\t"))
        kind = kind_of_line(skeleton, is_nested=is_indented or (in_code and depth > 0))
        if follows_blank and not is_indented and not (in_code and depth):
            in_data = _opens_data(skeleton)
        in_data = in_data and kind is not Line.CODE
        kind = Line.PROSE if in_data else kind
        in_code = kind is Line.CODE or (in_code and kind is Line.FITTING)
        depth += sum(map(skeleton.count, "([{")) - sum(map(skeleton.count, ")]}"))
        depth, follows_blank = max(0, depth) if in_code else 0, not line[0].strip()
        yield line, kind


def _snippets(text: str, start: int, end: int) -> Iterator[Span]:
    for snippet in compiled(_SNIPPET).finditer(text, start, end):
        if quoted := snippet["quoted"]:
            if _is_quoted_code(quoted):
                yield snippet.span("quoted")
        elif not snippet["call"] or _is_call(snippet["call"], is_marked=bool(snippet["target"])):
            yield snippet.span()


def _is_quoted_code(quoted: str) -> bool:
    """People also put backticks around a name, a phrase or a record, and two of them open a quotation."""
    if "''" in quoted or quoted.startswith(('{"', "{'", "[{")) or compiled(_RECORD).match(quoted):
        return False
    skeleton = skeleton_of(quoted)
    if " " not in quoted or kind_of_line(skeleton) is Line.CODE:
        return True
    return not _PLAIN_WORDS.fullmatch(quoted) and word_pairs(skeleton) < 2


def _is_call(call: str, *, is_marked: bool) -> bool:
    """Tell "he_normal(n)" and "User()" from "Maria(34)". An assignment or an "@" before it marks a call."""
    callee, _, arguments = call.partition("(")
    if word_pairs(skeleton_of(arguments)) or (compiled(_RECORD).match(call) and not is_marked):
        return False
    is_typed = arguments[0] == ")" or (callee.islower() and arguments[0] in "\"'")
    return is_marked or is_typed or bool(_IDENTIFIER.search(callee))
