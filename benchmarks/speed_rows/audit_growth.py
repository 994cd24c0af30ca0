"""How the audit's time and memory grow, also on the corpora that are hardest to deduplicate."""

import random
from collections.abc import Iterator

from speed_rows.audit import measure, prose
from speed_rows.bench import Bench
from speed_rows.table import Row

TEMPLATE = (
    "According to the latest staff survey, the {} at the {} branch said that {} would like more {} next year."
)


def templated(sentences: list[str], rng: random.Random) -> str:
    """One sentence with other words filled in, so that every pair of passages is somewhat alike."""
    place, wish = (rng.choice(rng.choice(sentences).lower().split()) for _ in range(2))
    return TEMPLATE.format(rng.choice(["nurse", "clerk", "driver"]), place, rng.choice(["he", "she"]), wish)


def repetitive(sentences: list[str], rng: random.Random) -> str:
    """Copies of ten passages, each with one word added."""
    start = 3 * rng.randrange(10)
    return " ".join([*sentences[start : start + 3], rng.choice(rng.choice(sentences).split())])


def rows(bench: Bench) -> Iterator[Row]:
    for passage in (prose, templated, repetitive):
        for size in (10_000, 100_000):
            yield measure(bench, passage, bench.size(size))
