"""Queries per second beside bm25s and rank-bm25: `python benchmarks/retrieval_speed.py $CATRAG_TEST_DATA`."""

import argparse
import json
import random
import time
from collections.abc import Callable
from pathlib import Path

import bm25s
import Stemmer
from rank_bm25 import BM25Okapi

from catrag_chain import FairRetriever
from catrag_chain.retrieval.terms import terms

K = 3
Search = Callable[[list[str]], object]


def collection(data: Path, size: int) -> tuple[list[str], list[str]]:
    """Passages of two random Wikipedia sentences about people, and XQuAD's English questions."""
    sentences, paragraphs = (
        [json.loads(line) for line in (data / "checks" / name).read_bytes().splitlines()]
        for name in ("sharealike_prose_bold_wikipedia.jsonl", "sharealike_xquad_en.jsonl")
    )
    rng = random.Random(0)
    texts = [" ".join(row["text"] for row in rng.sample(sentences, 2)) for _ in range(size)]
    questions = [question for row in paragraphs for question in row["questions"]]
    return texts, rng.sample(questions, len(questions))


def bare_bm25s(texts: list[str]) -> Search:
    """bm25s as its documentation uses it: stemmed, without stop words, all queries in one call."""
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts, **options), show_progress=False)
    return lambda queries: index.retrieve(bm25s.tokenize(queries, **options), k=K, show_progress=False)


def bare_rank_bm25(texts: list[str]) -> Search:
    """rank-bm25 on our terms. Its time grows with the query, so dropping stop words favours it."""
    index = BM25Okapi([terms(text) for text in texts])
    return lambda queries: [index.get_top_n(terms(query), texts, n=K) for query in queries]


def measure(data: Path, size: int, clock: Callable[[], float]) -> dict[str, float]:
    """Each contender's queries per second, at its best of three runs."""
    texts, queries = collection(data, size)
    start = clock()
    fair = FairRetriever.from_texts(texts, k=K)
    fair.invoke(queries[0])
    print(f"Indexed {size:,} passages in {clock() - start:.1f} s.")
    contenders: dict[str, tuple[Search, list[str]]] = {
        "rank-bm25": (bare_rank_bm25(texts), queries[:10]),
        "bm25s": (bare_bm25s(texts), queries),
        "FairRetriever.invoke": (lambda queries: [fair.invoke(query) for query in queries], queries),
        "FairRetriever.batch": (fair.batch, queries),
        "FairRetriever.search": (fair.search, queries),
    }
    rates = dict.fromkeys(contenders, 0.0)
    for _ in range(3):
        for name, (search, given) in contenders.items():
            start = clock()
            search(given)
            rates[name] = max(rates[name], len(given) / (clock() - start))
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds checks/")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for a busy machine")
    args = parser.parse_args()
    rates = measure(args.data, args.passages, time.process_time if args.cpu_time else time.perf_counter)
    print("| Search | Queries/s | x rank-bm25 | x bm25s |\n|---|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {rate / rates['rank-bm25']:.0f} | {rate / rates['bm25s']:.2f} |")


if __name__ == "__main__":
    main()
