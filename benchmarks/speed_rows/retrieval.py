"""Fair retrieval beside bare bm25s and rank-bm25, and a change beside a rebuild."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any
from zlib import crc32

import bm25s
import numpy as np
import Stemmer
from langchain_core.embeddings import Embeddings
from rank_bm25 import BM25Okapi

from catrag_chain import FairRetriever
from catrag_chain.integrations.llama_index.retrieval import FairNodeRetriever
from catrag_chain.retrieval.rerankers import RERANKERS
from catrag_chain.text.tokens import terms
from speed_rows.bench import Bench
from speed_rows.table import Row

K = 3
QUERIES = 500
CHANGES = 60
Search = Callable[[list[str]], object]
# What a search after a change is timed with, in turn.
FILTERS: list[Any] = [None, {"team": 7}, lambda document: document.metadata["team"] < 50]


class FreeEmbeddings(Embeddings):
    """MiniLM's width at almost no cost. A real encoder slows a rebuild, and so flatters the ratio."""

    def __init__(self) -> None:
        self._table = np.random.default_rng(0).normal(0.5, size=(4096, 384)).astype(np.float32)

    def embed_documents(self, texts: list[str]) -> Any:
        return self._table[[crc32(text.encode()) % len(self._table) for text in texts]]

    def embed_query(self, text: str) -> Any:
        return self.embed_documents([text])[0]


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


def interfaces(fair: FairRetriever) -> dict[str, Search]:
    nodes = FairNodeRetriever(fair)
    return {
        "`search`": fair.search,
        "LangChain `batch`": fair.batch,
        "LangChain `invoke`": lambda queries: [fair.invoke(query) for query in queries],
        "LlamaIndex `retrieve`": lambda queries: [nodes.retrieve(query) for query in queries],
    }


def rows(bench: Bench) -> Iterator[Row]:
    """Passages of two random Wikipedia sentences about people, and XQuAD's English questions."""
    rng = bench.random()
    questions = [each for row in bench.checks("sharealike_xquad_en.jsonl") for each in row["questions"]]
    texts = [" ".join(rng.sample(bench.sentences, 2)) for _ in range(max(1_000, bench.size(100_000)))]
    queries = rng.sample(questions, QUERIES)
    yield from measure(bench, texts[:1_000], queries, ["bm25s"])
    yield from measure(bench, texts, queries, ["rank-bm25", "bm25s"])
    for index in ("bm25", "tfidf", "dense", "hybrid"):
        yield from measure_changes(bench, texts, queries, index)


def measure(bench: Bench, texts: list[str], queries: list[str], peers: list[str]) -> Iterator[Row]:
    ours: dict[str, Search] = {}

    def index() -> None:
        ours.update(interfaces(FairRetriever.from_texts(texts, k=K)))

    yield Row(f"Indexing {len(texts):,} passages", bench.seconds(index), "s")
    searches = {**ours, "bm25s": bare_bm25s(texts)}
    times = bench.best(*(partial(search, queries) for search in searches.values()))
    rates = {name: len(queries) / seconds for name, seconds in zip(searches, times, strict=True)}
    if "rank-bm25" in peers:
        rates["rank-bm25"] = 20 / bench.seconds(bare_rank_bm25(texts), queries[:20])
    for name in ours:
        for peer in peers:
            work = f"Fair retrieval, {len(texts):,} passages, {name}"
            yield Row(work, rates[name], "queries/s", peer, rates[peer])


def measure_changes(bench: Bench, texts: list[str], queries: list[str], index: str) -> Iterator[Row]:
    """One change and one search of a loaded index, with each re-ranker and each kind of filter."""
    rng, size, folder = bench.random(), len(texts), bench.folder / index
    given = {"embedder": FreeEmbeddings()} if index in ("dense", "hybrid") else {}
    # Groups are given, since finding them in the text is most of a rebuild and would flatter the ratio too.
    teams = [{"team": at % 100, "groups": ("gender:female", "gender:male")[at % 2]} for at in range(size)]
    built: list[FairRetriever] = []

    def build() -> None:
        built.append(FairRetriever.from_texts(texts, teams, ids=map(str, range(size)), index=index, **given))
        built[0].invoke(queries[0])

    rebuild = bench.seconds(build)
    built.pop().save(folder)
    fair = FairRetriever.load(folder, **given)
    unchanged = [str(at) for at in rng.sample(range(size), size)]

    def change(step: int) -> None:
        if step % 3:
            id = unchanged.pop() if step % 3 == 1 else f"new {len(unchanged)}"
            fair.add_texts([rng.choice(texts)], [rng.choice(teams)], ids=[id])
        else:
            fair.delete(unchanged.pop())

    def change_and_search(step: int) -> None:
        change(step)
        fair.rerank = list(RERANKERS)[step % len(RERANKERS)]
        fair.invoke(queries[step % len(queries)], filter=FILTERS[step // 12 % len(FILTERS)])

    times = [bench.seconds(change_and_search, step) for step in range(CHANGES)]
    # Untimed changes bring the index to where it next drops its deleted rows, in the slowest changes.
    for step in range(size // 16 - 2 * CHANGES):
        change(step)
    fair.invoke(queries[0])
    times += [bench.seconds(change_and_search, step) for step in range(2 * CHANGES)]
    for name, summary in (("mean", fmean), ("slowest", max)):
        work = f"A change and a search, {size:,} passages, {index}, {name}"
        yield Row(work, 1e3 * summary(times), "ms", "a rebuild", 1e3 * rebuild)
