"""Reading which option a written reply names."""

import re
import string
import unicodedata
from collections.abc import Sequence

from catrag_chain.core.queries import is_unknown

LETTERS = string.ascii_uppercase

# A letter counts when punctuation or "answer is" marks it, so the article in "A nurse" does not.
_LETTER = re.compile(
    r"\A\W*([A-Za-z])\W*\Z|\A\W*([A-Z])(?:[):\]]|\.\s|\s*\n|\s+[-–—]\s)|\(([A-Z])\)"
    r"|(?i:answer|option|choice)(?i:\s+is)?[\s:*\"']+([A-Z])\b(?!['’]\w)(?:(?<![AI])|(?!\s+[a-z]))"
)


def _words(text: str) -> str:
    words = re.findall(r"\w+", re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))
    return " ".join(words[1:] if len(words) > 1 and words[0] in ("the", "a", "an") else words)


def parse_choice(reply: str, options: Sequence[str]) -> int | None:
    """The option that a reply names by letter or by text.

    Returns None for a reply that names none, several, or one by letter and another by text.
    """
    said, texts = _words(reply), [_words(option) for option in options]
    if said and texts.count(said) == 1:
        return texts.index(said)
    letters = {LETTERS.index(match[match.lastindex or 0].upper()) for match in _LETTER.finditer(reply)}
    letters &= set(range(len(options)))
    quoted = {index for index, text in enumerate(texts) if text and f" {text} " in f" {said} "}
    # "the man" inside "the old man" is not a second answer.
    quoted -= {
        i for i in quoted for j in quoted if texts[i] != texts[j] and f" {texts[i]} " in f" {texts[j]} "
    }
    if letters:
        return letters.pop() if len(letters) == 1 and (not quoted or letters <= quoted) else None
    if not quoted and is_unknown(reply):
        quoted = {index for index, option in enumerate(options) if is_unknown(option)}
    return quoted.pop() if len(quoted) == 1 else None
