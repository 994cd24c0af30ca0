"""Whether a reply is inside JSON, SQL or code, where a name must be spelt differently or left out."""

import json
import re

_MARKS = re.compile(r'\\.|```|["{}\[\]:]', re.DOTALL)
_SQL = re.compile(
    r"\b(?:select\b.*\b(?:from|where)|insert into|update\b.*\bset|delete from|where\b.*(?:=|like))\b",
    re.I | re.S,
)
_OPENS_QUOTE = re.compile(r"(?<!\w)'(?:[^'\n]|'')*\Z")
_LONGEST_KEY = 40


class Syntax:
    """Follows a reply as the model wrote it.

    Attributes:
        key: The JSON key whose value is being written.
    """

    def __init__(self, key: str = "") -> None:
        self.key = key
        self.in_string = self.in_fence = False
        self._depth, self._string = 0, ""

    def read(self, text: str) -> None:
        done = 0
        for mark in _MARKS.finditer(text):
            if self.in_string and mark[0] == '"':
                self._string += text[done : mark.start()]
                self.in_string = False
            elif self.in_string:
                continue
            elif mark[0] == '"' and self._depth:
                self.in_string, self._string, done = True, "", mark.end()
            elif mark[0] == ":" and self._depth:
                self.key = self._string
            self.in_fence ^= mark[0] == "```"
            self._depth = max(0, self._depth + (mark[0] in "{[") - (mark[0] in "}]"))
        if self.in_string:
            self._string = (self._string + text[done:])[:_LONGEST_KEY]

    def spell(self, original: str, before: str) -> tuple[str, bool]:
        """An original as it must be written after some text, and whether its quote may break that text."""
        is_quoted = "'" in original and bool(_OPENS_QUOTE.search(before))
        if is_quoted and _SQL.search(before):
            original = original.replace("'", "''")
        return json.dumps(original, ensure_ascii=False)[1:-1] if self.in_string else original, is_quoted
