"""Build the lists of verbs in catrag_chain/mentions/data, from Debian's `wordnet-base`."""

import argparse
from collections import Counter
from pathlib import Path

OUT = Path(__file__).parents[1] / "catrag_chain" / "mentions" / "data"
WORDNET_VERB = "2"
# How many times more often than anything else a word must be a verb, to be taken for one on sight.
MOSTLY = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    wordnet = parser.parse_args().wordnet
    lemmas = {
        kind: {
            line.split()[0] for line in (wordnet / f"index.{kind}").read_text().splitlines() if line[0] != " "
        }
        for kind in ("verb", "noun", "adj")
    }
    as_verb, as_other = Counter(), Counter()
    for line in (wordnet / "cntlist.rev").read_text().splitlines():
        sense, _, count = line.split()
        lemma, _, kind = sense.partition("%")
        (as_verb if kind[0] == WORDNET_VERB else as_other)[lemma] += int(count)
    verbs = {verb for verb in lemmas["verb"] if verb.isalpha()}
    nothing_else = verbs - lemmas["noun"] - lemmas["adj"]
    mostly = nothing_else | {verb for verb in verbs if as_verb[verb] > MOSTLY * as_other[verb]}
    for name, words in {"verbs": mostly, "verbs_or_nouns": verbs - mostly}.items():
        (OUT / f"{name}.txt").write_text("\n".join(sorted(words)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
