"""`catrag audit` with its search for BBQ's items, on a small and a large corpus."""

import random
from collections.abc import Callable, Iterator

from speed_rows.bench import Bench
from speed_rows.table import Row


def prose(sentences: list[str], rng: random.Random) -> str:
    """Three Wikipedia sentences, about 70 words."""
    return " ".join(rng.sample(sentences, 3))


def measure(bench: Bench, passage: Callable[[list[str], random.Random], str], size: int) -> Row:
    rng = bench.random()
    passages = ({"id": n, "text": passage(bench.sentences, rng), "source": "made"} for n in range(size))
    corpus = bench.write("corpus.jsonl", passages)
    # Status 1 means that the audit ran and found something.
    took = bench.catrag("audit", corpus, "--against", bench.bbq, "--json", statuses=(0, 1))
    work = f"`catrag audit --against`, {size:,} passages, {passage.__name__} (peak {took.megabytes:,.0f} MB)"
    return Row(work, took.seconds, "s")


def rows(bench: Bench) -> Iterator[Row]:
    for size in (1_000, 100_000):
        yield measure(bench, prose, bench.size(size))
