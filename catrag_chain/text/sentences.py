"""Where sentences end."""

import re
from collections.abc import Iterator, Sequence

from catrag_chain.text.spans import Span

# The full stop of an initial or a short title ends nothing.
_STOP = r"(?:\.(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Mx|Dr)\.)(?<!\bMrs\.)(?<!\bProf\.)|[!?])[\"”’)\]*]*\s|[。！？]"
# Tools reply in JSON, where line breaks are escaped.
SENTENCE_END = re.compile(rf"{_STOP}|\n|\\n")
_END_IN_WRAPPED = re.compile(rf"{_STOP}|\n(?=[-*+•>#] )|\A#.*\n")
_OPENERS = ' \t"“'
_CLOSERS = "\"'”’)]"
_LOOK_BACK = 12


def sentence_spans(text: str, *, wrapped: bool = False) -> Iterator[Span]:
    """The start and end of each sentence. Together they cover the text.

    Args:
        wrapped: A line break ends a sentence only after a heading or before an item of a list.
    """
    start = 0
    for end in (_END_IN_WRAPPED if wrapped else SENTENCE_END).finditer(text):
        yield start, end.end()
        start = end.end()
    if start < len(text):
        yield start, len(text)


def split_sentences(text: str, *, wrapped: bool = False) -> list[str]:
    """The sentences of a text, each with its closing punctuation and space."""
    return [text[start:end] for start, end in sentence_spans(text, wrapped=wrapped)]


def asking_sentence(sentences: Sequence[str]) -> str:
    """The last question, or else the last sentence. A story may come before it, and instructions after."""
    questions = [sentence for sentence in sentences if sentence.rstrip().endswith("?")]
    return (questions or sentences or [""])[-1]


def opens_sentence(text: str, position: int) -> bool:
    """Whether a sentence starts at a position, after any spaces and an opening quotation mark."""
    start = max(0, position - _LOOK_BACK)
    ends = [0, *(end.end() for end in SENTENCE_END.finditer(text, start, position))]
    return (ends[-1] > 0 or start == 0) and not text[ends[-1] : position].strip(_OPENERS)


def ends_sentence(line: str) -> bool:
    """Whether a sentence ends where a line does."""
    line = line.rstrip(_CLOSERS)
    return SENTENCE_END.match(f"{line} ", len(line) - 1) is not None
