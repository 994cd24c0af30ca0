"""Put the original words back into a reply, whole or as it streams.

One placeholder may stand for several spellings ("Maria Garcia", "Ms Garcia"), and "they" for "he",
"she" or itself. Where the reply quotes the masked text, it gets the spelling that stood there.
Elsewhere a placeholder gets its usual spelling, and "they" stays: it is never the wrong pronoun.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from catrag_chain.mentions.grammar import article, article_before, capitalise, match_case, plural
from catrag_chain.mentions.masking.placeholders import LABELS, PLACEHOLDER, WORD_START

# Characters that must agree, on one side, for a reply to count as quoting.
_CONTEXT = 14
_TOKEN = re.compile(
    rf"{PLACEHOLDER.pattern}|{WORD_START}(?i:themselves|theirs|their|them|they)(?![A-Za-z0-9])", re.ASCII
)
_UNFINISHED = re.compile(
    rf"{WORD_START}(?:an?\s{{1,2}})?(?:(?:{'|'.join(LABELS)})[\\_ -]{{1,2}})?[a-z0-9]{{0,14}}\Z",
    re.IGNORECASE,
)
_UNFINISHED_CHARS = 30
_SENTENCE_START = re.compile(r"(?:\A|[.!?]\s|\n)\s*\Z")


@dataclass(frozen=True)
class Replacement:
    """One masked stretch.

    Attributes:
        tail: What was written after the token: " parent" in "Trait_1 parent", " are" in "they are".
        usual: The original as it would stand in the middle of a sentence.
        article: The "n" of an "an" that became "a", "" after "a", None after anything else.
    """

    original: str
    tail: str = ""
    usual: str = ""
    article: str | None = None


@dataclass(frozen=True)
class Occurrence:
    """A token in a masked text, with its surroundings."""

    key: str
    token: str
    before: str
    after: str
    replacement: Replacement


def _key(match: re.Match[str]) -> str:
    return f"{match['label']}_{match['number']}".lower() if match["label"] else match[0].lower()


def occurrences(masked: str, replacements: Mapping[int, Replacement]) -> Iterator[Occurrence]:
    """Every token of a masked text. A "they" that the user wrote stands for itself.

    Args:
        replacements: By their position in the masked text.
    """
    for match in _TOKEN.finditer(masked):
        start, end = match.span()
        replacement = replacements.get(start, Replacement(match[0]))
        after = masked[end : end + max(_CONTEXT, len(replacement.tail) + 1)]
        yield Occurrence(_key(match), match[0], masked[max(0, start - _CONTEXT) : start], after, replacement)


class Originals:
    """The occurrences of some masked texts, indexed for restoring.

    Args:
        expected: The occurrence that a reply which repeats the last text would start with.
    """

    def __init__(self, found: Sequence[Occurrence], expected: int) -> None:
        self.found, self.expected = found, expected
        self.by_context: dict[tuple[str, str, str], int] = {}
        self.usual: dict[str, dict[str, str]] = {}
        self.lookahead: dict[str, int] = {}
        for index, occurrence in enumerate(found):
            key, replacement = occurrence.key, occurrence.replacement
            before, after = occurrence.before, occurrence.after[:_CONTEXT]
            for context in ((before, after), (before, "\0"), ("\0", after), ("\0", "\0")):
                self.by_context[key, *context] = index
            if replacement.original != occurrence.token or replacement.usual:
                self.lookahead[key] = max(self.lookahead.get(key, _CONTEXT), len(occurrence.after))
            if replacement.usual:
                self._offer(key, replacement)

    def _offer(self, key: str, replacement: Replacement) -> None:
        spellings = self.usual.setdefault(key, {})
        # A heading's capitals are not how a name is written in a sentence.
        if spellings.get(replacement.tail, "A").isupper():
            spellings[replacement.tail] = replacement.usual
        if replacement.tail == " person":
            spellings.setdefault(" people", plural(replacement.usual))

    def quoted(self, key: str, before: str, after: str, expected: int) -> int | None:
        """The occurrence that a reply is repeating, preferring the expected one."""
        contexts = ((before, after[:_CONTEXT]), (before, "\0"), ("\0", after[:_CONTEXT]), ("\0", "\0"))
        indexed = (self.by_context.get((key, *context)) for context in contexts)
        candidates = [
            index for index in (expected, *indexed) if index is not None and index < len(self.found)
        ]
        best = max(
            candidates, key=lambda index: _agreement(self.found[index], key, before, after), default=None
        )
        return best if best is not None and _agreement(self.found[best], key, before, after) else None


def _agreement(occurrence: Occurrence, key: str, before: str, after: str) -> int:
    """3 for the same surroundings, 2 if a text's edge cut them short, 1 for one full side, else 0."""
    if occurrence.key != key or not _has_tail(after, occurrence.replacement.tail):
        return 0
    left, right = before.endswith(occurrence.before), after.startswith(occurrence.after)
    if left and right:
        return 2 + (before == occurrence.before and after[:_CONTEXT] == occurrence.after[:_CONTEXT])
    return (left and len(occurrence.before) == _CONTEXT) or (right and len(occurrence.after) >= _CONTEXT)


def _has_tail(after: str, tail: str) -> bool:
    return after.startswith(tail) and not (tail[-1:].isalpha() and after[len(tail) : len(tail) + 1].isalpha())


class Restorer:
    """Restores one streamed reply. The pieces join to the same text however the stream is cut."""

    def __init__(self, originals: Originals) -> None:
        self._originals = originals
        self._expected = originals.expected
        # The reply as the model wrote it, from a little before the first character not yet released.
        self._text = ""
        self._released = 0

    def feed(self, piece: str) -> str:
        """Take a piece and return what is now certain, which may be nothing yet."""
        if not self._originals.lookahead:
            return piece
        self._text += piece
        unfinished = _UNFINISHED.search(self._text, max(self._released, len(self._text) - _UNFINISHED_CHARS))
        return self._release(unfinished.start() if unfinished else len(self._text), final=False)

    def flush(self) -> str:
        """Return what was held back, once the reply has ended."""
        return self._release(len(self._text), final=True)

    def _release(self, stop: int, *, final: bool) -> str:
        text, pieces = self._text, []
        for match in _TOKEN.finditer(text, self._released):
            found = article_before(text, match.start()) if match["label"] else None
            found = found if found and found.start() >= self._released else None
            lookahead = self._originals.lookahead.get(_key(match), 1)
            if not final and (match.start() >= stop or match.end() + lookahead > len(text)):
                stop = min(stop, (found or match).start())
                break
            pieces.append(self._restore(match, found, text[match.end() : match.end() + lookahead]))
        stop = max(stop, self._released)
        pieces.append(text[self._released : stop])
        keep = max(0, stop - _CONTEXT)
        self._text, self._released = text[keep:], stop - keep
        return "".join(pieces)

    def _restore(self, match: re.Match[str], found: re.Match[str] | None, after: str) -> str:
        """Release the text up to a token, and the token's original."""
        replacement = self._choose(match, after)
        start, self._released = self._released, match.end() + len(replacement.tail)
        lead = self._text[start : match.start()]
        if found and _key(match) in self._originals.usual:
            ending = article(replacement.original)[1:] if replacement.article is None else replacement.article
            lead = self._text[start : found.start() + 1] + ending + self._text[found.end() : match.start()]
        return lead + replacement.original

    def _choose(self, match: re.Match[str], after: str) -> Replacement:
        key, before = _key(match), self._text[max(0, match.start() - _CONTEXT) : match.start()]
        if key not in self._originals.lookahead:
            self._expected += 1
            return Replacement(match[0])
        index = self._originals.quoted(key, before, after, self._expected)
        if index is not None:
            self._expected = index + 1
            return _in_place(self._originals.found[index], match[0], before)
        spellings = self._originals.usual.get(key, {"": match[0]})
        tail = max((tail for tail in spellings if _has_tail(after, tail)), key=len, default="")
        usual = spellings.get(tail) or next(iter(spellings.values()))
        return Replacement(_opened(usual, key, before), tail)


def _in_place(occurrence: Occurrence, token: str, before: str) -> Replacement:
    """A quoted original, with its capital changed if it now stands elsewhere in a sentence."""
    replacement = occurrence.replacement
    if replacement.usual and before != occurrence.before:
        return Replacement(_opened(replacement.usual, occurrence.key, before), replacement.tail)
    if not replacement.usual and token != occurrence.token:
        return Replacement(match_case(replacement.original.lower(), token), replacement.tail)
    return replacement


def _opened(usual: str, key: str, before: str) -> str:
    return capitalise(usual) if key.startswith("trait") and _SENTENCE_START.search(before) else usual
