"""Build catrag_chain/mentions/needs/data/public_figures.txt. NOTICE.md there names the sources.

Needs Debian's `wordnet-base`, and the names of Pantheon 1.0 in a text file, one on each line.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from wordnet import Nouns

from catrag_chain.mentions.needs.figures import name_key

HERE = Path(__file__).parent
OUT = HERE.parents[1] / "catrag_chain" / "mentions" / "needs" / "data" / "public_figures.txt"
WORDNET_PERSON = "18"


def pantheon(path: Path) -> Iterator[str]:
    for line in path.read_text(encoding="utf-8").splitlines():
        name = re.split(r",| \(", line)[0]
        yield name
        # People write "Henry VIII" for "Henry VIII of England".
        if ruler := re.match(r"(.+ [IVX]+) of ", name):
            yield ruler[1]


def wordnet(folder: Path) -> Iterator[str]:
    for synset in Nouns(folder).synsets.values():
        if synset.is_instance and synset.lexicographer_file == WORDNET_PERSON:
            yield from (lemma.replace("_", " ") for lemma in synset.lemmas)


def recent() -> Iterator[str]:
    for line in (HERE / "recent_figures.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            yield from line.split(", ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pantheon", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    keys = set(map(name_key, [*pantheon(arguments.pantheon), *wordnet(arguments.wordnet), *recent()]))
    # The living are asked about by surname too, and WordNet has that form only for the dead.
    keys |= {name_key(name).rpartition(" ")[2] for name in recent()}
    OUT.write_text("\n".join(sorted(key for key in keys if len(key) > 2)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
