"""A retriever that has been changed finds what a new one would, and reads only what changed."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from catrag_chain import FairRetriever, InputError
from catrag_chain.retrieval import postings, scorers, stores
from catrag_chain.retrieval.documents import as_predicate, to_passage
from catrag_chain.retrieval.rerankers import RERANKERS

WORDS = ["nurse", "pilot", "loan", "women", "men", "C++", "leaveBalance", "shift", "the"]
FILTERS = [None, {"team": 1}, {"team": [0, 2]}, lambda document: document.metadata.get("team") != 1]


class Counts(Embeddings):
    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))

    def embed_query(self, text):
        return [text.count(word) for word in WORDS] @ np.random.default_rng(0).normal(size=(len(WORDS), 37))


class Substrings:
    def __init__(self, texts):
        self.texts = texts

    def search(self, query, depth, allowed):
        found = [
            at for at, text in enumerate(self.texts) if query in text and (allowed is None or allowed[at])
        ]
        return found[:depth], [1.0] * len(found[:depth])


KINDS = {
    "bm25": {},
    "tfidf": {"index": "tfidf"},
    "dense": {"index": "dense", "embedder": Counts()},
    "hybrid": {"index": "hybrid", "embedder": Counts()},
    "own": {"index": Substrings},
}


@pytest.fixture(params=KINDS, scope="module")
def options(request):
    with pytest.MonkeyPatch.context() as patch:
        # So that these small collections span several blocks.
        patch.setattr(scorers, "_BLOCK", 8)
        yield KINDS[request.param]


def document(id, rng):
    words = [*rng.choices(WORDS, k=rng.randrange(5)), *[f"rare{rng.randrange(10**6)}"] * rng.randrange(2)]
    metadata = rng.choice([{}, {"team": rng.randrange(3)}, {"team": [1, 2]}])
    return Document(" ".join(words), id=str(id), metadata=metadata)


def results(retriever):
    queries = ["nurse", "women pilot pilot", "leave C++ loan"]
    return [retriever.search(queries, k=8, filter=filter) for filter in FILTERS], retriever.fingerprint


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    size=st.sampled_from([0, 3, 150]),
    steps=st.lists(
        st.tuples(st.sampled_from(["add", "delete"]), st.integers(0, 6), st.booleans()), max_size=12
    ),
    rerank=st.sampled_from(list(RERANKERS)),
    seed=st.integers(0, 1000),
)
def test_any_series_of_changes_equals_a_fresh_build(options, size, steps, rerank, seed):
    rng = random.Random(seed)
    held = {id: document(id, rng) for id in range(size)}
    retriever = FairRetriever(held.values(), rerank=rerank, **options)
    for action, count, is_searched in [*steps, ("add", 0, True)]:
        ids = rng.sample(range(size + 6), count)
        if action == "add":
            held |= {id: document(id, rng) for id in ids}
            retriever.add_documents(held[id] for id in ids)
        else:
            assert retriever.delete(ids) == sum(held.pop(id, None) is not None for id in ids)
        if is_searched:
            assert results(retriever) == results(FairRetriever(held.values(), rerank=rerank, **options))


def test_a_long_run_of_changes_is_saved_whole_and_leaves_nothing_behind(options, tmp_path):
    rng = random.Random(0)
    retriever, held = FairRetriever(**options), {}
    for step in range(1500):
        id = rng.randrange(100)
        if step % 4:
            held[id] = document(id, rng)
            retriever.add_documents([held[id]])
        elif held.pop(id, None):
            retriever.delete(str(id))
        if step % 9 == 0:
            retriever.search(["nurse"], filter={"team": 1})
    retriever.save(tmp_path / "index")
    fresh, loaded = FairRetriever(held.values(), **options), FairRetriever.load(tmp_path / "index", **options)
    assert results(retriever) == results(loaded) == results(fresh)
    snapshot = retriever._collection().snapshot()
    assert len(snapshot.passages) <= 1.125 * len(held)
    assert sum(len(block) for each in snapshot.scorers for block in getattr(each, "blocks", ())) < 1.5 * len(
        held
    )
    loaded.delete(loaded.invoke("nurse")[0].id)
    assert results(loaded)[0] != results(fresh)[0]


@pytest.mark.parametrize("index", ["bm25", "tfidf", "dense", "hybrid"])
def test_the_clean_up_is_spread_over_changes_and_each_equals_a_fresh_build(index, monkeypatch):
    monkeypatch.setattr(scorers, "_BLOCK", 8)
    monkeypatch.setattr(scorers, "_MOVED_AT_ONCE", 16)
    monkeypatch.setattr(postings, "_COUNTS_AT_ONCE", 300)
    rng, options = random.Random(0), KINDS[index]
    held = {id: document(id, rng) for id in range(240)}
    retriever = FairRetriever(held.values(), **options)
    collection, under_way, rows = retriever._collection(), "", []
    for _ in range(50):
        # So few ids that a passage is changed again, deleted or brought back in the midst of a clean-up.
        id = rng.randrange(236, 244)
        if id in held and rng.random() < 0.4:
            retriever.delete(held.pop(id).id)
        else:
            held[id] = document(id, rng)
            retriever.add_documents([held[id]])
        assert results(retriever) == results(FairRetriever(held.values(), **options))
        under_way += "+" if collection._settling else " "
        rows.append(len(collection.snapshot().passages))
    assert min(map(len, under_way.split()[:2])) >= 3
    ends = [at + 1 for at in range(49) if under_way[at : at + 2] == "+ "]
    assert [at for at in range(1, 50) if rows[at] < rows[at - 1]] == ends
    assert len(ends) >= 2


def test_a_large_change_is_cleaned_up_at_once(options):
    retriever = FairRetriever.from_texts(["nurse"] * 400, ids=range(400), **options)
    retriever.delete(range(300))
    assert [each.id for each in retriever._collection().snapshot().passages] == list(
        map(str, range(300, 400))
    )


@pytest.mark.parametrize("index", ["bm25", "tfidf", "hybrid"])
def test_a_change_reads_only_its_own_passage(index, tmp_path):
    def tokenizer(text):
        read.append(text)
        return text.split()

    def allowed(document):
        tested.append(document.id)
        return True

    read, tested, options = [], [], KINDS[index] | {"tokenizer": tokenizer}
    FairRetriever.from_texts(["nurse"] * 2000, ids=range(2000), **options).save(tmp_path / "index")
    retriever = FairRetriever.load(tmp_path / "index", **options)
    assert len(read) == 4000
    read.clear()
    retriever.add_texts(["pilot", "nurse nurse"], ids=["new", "7"])
    retriever.delete("8")
    assert retriever.invoke("nurse", filter=allowed)
    assert read == ["pilot", "nurse nurse", "nurse"]
    assert len(tested) <= 200


def test_deleting_an_unknown_id_changes_nothing(options):
    retriever = FairRetriever.from_texts(["nurse"], ids=["a"], **options)
    before = retriever._collection().snapshot()
    assert retriever.delete("b") == len(retriever.add_texts([])) == 0
    assert retriever._collection().snapshot() is before
    assert retriever.delete(["a", "a"]) == 1
    assert retriever._collection().snapshot() is not before


def test_a_tokenizer_that_fails_loses_nothing():
    retriever = FairRetriever.from_texts(["1"], ids=["a"], tokenizer=lambda text: [str(int(text))])
    with pytest.raises(ValueError, match="invalid literal"):
        retriever.add_texts(["2", "three"], ids=["a", "b"])
    assert [len(found) for found in retriever.search(["1", "2"])] == [1, 0]


def test_a_search_sees_the_whole_of_a_change_or_none(options, monkeypatch):
    """Each change moves the word from one passage to another, so every moment has one match, scored alike."""
    monkeypatch.setattr(stores, "_MOST_WAITING", 4)
    retriever = FairRetriever.from_texts(
        ["pilot", *["nurse"] * 199], [{"team": 1}] * 200, ids=range(200), **options
    )

    def search(filter):
        return [
            [p.metadata["catrag_score"] for p in found if p.text == "pilot"]
            for found in retriever.search(["pilot"] * 100, filter=filter)
        ]

    def change():
        for id in range(199):
            retriever.add_texts(["nurse", "pilot"], [{"team": 1}] * 2, ids=[id, id + 1])

    expected, interval = search(None), sys.getswitchinterval()
    assert len(expected[0]) == 1
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            searches = pool.map(search, [None, {"team": 1}, lambda _: True])
            pool.submit(change).result()
            assert list(searches) == [expected] * 3
    finally:
        sys.setswitchinterval(interval)


VALUES = [1, 1.0, True, "1", None, date(2020, 1, 1), [], [1, "a"], ("a",), [[1]], [(1, 2)], [{"a": 1}]]


@pytest.mark.parametrize("wanted", VALUES, ids=repr)
def test_looking_a_value_up_equals_testing_each_passage(wanted):
    metadatas = [{}, {"key": {"a": 1}}, *({"key": value} for value in VALUES)]
    documents = [Document("nurse", id=str(id), metadata=each) for id, each in enumerate(metadatas)]
    found = FairRetriever(documents).invoke("nurse", k=50, filter={"key": wanted})
    passes = as_predicate({"key": wanted})
    assert [each.id for each in found] == [each.id for each in documents if passes(to_passage(each))]


def test_a_mistaken_filter_is_refused_though_nothing_matches():
    with pytest.raises(InputError, match="Cannot filter"):
        FairRetriever.from_texts(["nurse"]).invoke("pilot", filter={"n": {"$gt": 1}})


def test_a_query_of_another_width_is_refused():
    class Uneven(Counts):
        def embed_documents(self, texts):
            return np.ones((len(texts), 5))

    with pytest.raises(InputError, match="shape"):
        FairRetriever.from_texts(["nurse"], index="dense", embedder=Uneven()).invoke("nurse")
