"""The nouns of WordNet 3.0, read from the files of Debian's `wordnet-base`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Synset:
    lemmas: list[str]
    lexicographer_file: str
    hyponyms: list[str]
    is_instance: bool


class Nouns:
    def __init__(self, folder: Path) -> None:
        self.synsets = {fields[0]: _synset(fields) for fields in _lines(folder / "data.noun")}
        self.senses = {fields[0]: fields[-int(fields[2]) :] for fields in _lines(folder / "index.noun")}

    def under(self, lemma: str) -> Iterator[str]:
        """The single words whose commonest sense is a kind of a lemma's commonest sense."""
        waiting = self.senses[lemma][:1]
        while waiting:
            offset = waiting.pop()
            waiting += self.synsets[offset].hyponyms
            words = (word.lower() for word in self.synsets[offset].lemmas if word.isalpha())
            yield from (word for word in words if self.senses[word][0] == offset)


def _lines(path: Path) -> Iterator[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return (line.partition("|")[0].split() for line in lines if not line.startswith(" "))


def _synset(fields: list[str]) -> Synset:
    lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
    hyponyms = [fields[index + 1] for index, field in enumerate(fields) if field == "~"]
    return Synset(lemmas, fields[1], hyponyms, "@i" in fields)
