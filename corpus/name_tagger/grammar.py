"""Passages from the frames in frames/, which are model-written.

"# slot" opens a slot, with one alternative a line. Under "# slot: list" commas part them, and
"# slot: things" and "# slot: people" also label them. In an alternative, "{a|b}" chooses, and a choice
that is a slot's name expands it. A backslash keeps a brace or a bar; \\n, \\t and \\s are line break,
tab and space.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from random import Random

from corpus.name_tagger.passages import Label, Passage, Piece

Filler = Callable[[], Passage]
# Literal text, a slot's name, or a choice between sequences.
Frame = list["Piece | str | list[Frame]"]

_TOKEN = re.compile(r"\\.|[{|}]|[^\\{|}]+")
_LABELS: dict[str, Label] = {"things": "thing", "people": "person"}
_ESCAPES = {"n": "\n", "t": "\t", "s": " "}


class Grammar:
    def __init__(self, fillers: Mapping[str, Filler], random: Random) -> None:
        self.fillers, self.random = fillers, random
        sections = dict(_sections())
        self.slots: dict[str, list[Frame]] = {heading.partition(":")[0]: [] for heading in sections}
        for heading, body in sections.items():
            name, _, kind = heading.partition(": ")
            for entry in (entry.strip() for entry in body.strip().split("," if kind else "\n")):
                frame = [Piece(entry, _LABELS[kind])] if kind in _LABELS else self._choices(_tokens(entry))[0]
                self.slots[name].append(frame)

    def __call__(self, slot: str) -> Passage:
        if slot in self.fillers:
            return self.fillers[slot]()
        return self._expanded(self.random.choice(self.slots[slot]))

    def _expanded(self, frame: Frame) -> Passage:
        passage: Passage = []
        for part in frame:
            if isinstance(part, Piece):
                passage.append(part)
            else:
                passage += self(part) if isinstance(part, str) else self._expanded(self.random.choice(part))
        return passage

    def _choices(self, tokens: Iterator[str]) -> list[Frame]:
        """Read up to the closing brace."""
        choices: list[Frame] = [[]]
        for token in tokens:
            if token == "}":
                break
            if token == "|":
                choices.append([])
            elif token == "{":
                choices[-1].append([self._named(choice) for choice in self._choices(tokens)])
            else:
                choices[-1].append(Piece(_ESCAPES.get(token[1], token[1]) if token[0] == "\\" else token))
        return choices

    def _named(self, choice: Frame) -> Frame:
        match choice:
            case [Piece(text)] if text in self.slots or text in self.fillers:
                return [text]
        return choice


def listed_things() -> list[str]:
    """Every entry of the slots that are labelled as things."""
    lists = (body for heading, body in _sections() if heading.endswith(": things"))
    return [entry.strip() for body in lists for entry in body.split(",")]


def _tokens(entry: str) -> Iterator[str]:
    return iter(_TOKEN.findall(entry))


def _sections() -> Iterator[tuple[str, str]]:
    for path in sorted(Path(__file__).with_name("frames").glob("*.txt")):
        parts = re.split(r"^# (\w+(?:: \w+)?)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        yield from zip(parts[1::2], parts[2::2], strict=True)
