import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.embeddings import DeterministicFakeEmbedding, FakeEmbeddings

from catrag_chain import FairRetriever, InputError
from catrag_chain.retrieval.rerankers import MMR, Coverage, PrefixBalance

WORDS = ["nurse", "nurses", "women", "men", "he", "pilot", "护士", "café", "\n", "\u2028", "{x}"]
sentences = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
metadata = st.dictionaries(st.sampled_from("abc"), st.one_of(st.text(max_size=3), st.integers(), st.none()))
options = st.fixed_dictionaries(
    {
        "k": st.integers(1, 5),
        "index": st.sampled_from(["bm25", "tfidf"]),
        "neutralise": st.sampled_from(["pronouns", "all", "none"]),
        "fetch_k": st.sampled_from([None, 2]),
        "rerank": st.sampled_from(
            [
                "none",
                "prefix",
                MMR(diversity=0.9),
                Coverage(strength=5),
                PrefixBalance(shares={"gender:male": 1}),
            ]
        ),
    }
)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(st.tuples(sentences, metadata), max_size=8), options)
def test_save_then_load_changes_nothing(tmp_path_factory, rows, options):
    before = FairRetriever.from_texts([row[0] for row in rows], [row[1] for row in rows], **options)
    before.delete(before.add_texts(["a nurse who left"]))
    folder = tmp_path_factory.mktemp("saved")
    before.save(folder)
    after = FairRetriever.load(folder)
    queries = ["he is a nurse", "women pilots", "护士 cafe"]
    assert after.search(queries) == before.search(queries)
    assert after.fingerprint == before.fingerprint is not None


@pytest.mark.parametrize("index", ["dense", "hybrid"])
def test_vectors_are_saved_and_tied_to_their_embedder(tmp_path, index):
    embedder = DeterministicFakeEmbedding(size=8)
    before = FairRetriever.from_texts(WORDS, index=index, embedder=embedder)
    before.save(tmp_path)
    assert FairRetriever.load(tmp_path, embedder=embedder).invoke("nurse") == before.invoke("nurse") != []
    with pytest.raises(InputError, match=r"embedder=\.\.\."):
        FairRetriever.load(tmp_path)
    with pytest.raises(InputError, match="did not make the saved vectors"):
        FairRetriever.load(tmp_path, embedder=FakeEmbeddings(size=8))


def test_a_filter_is_saved_or_else_demanded(tmp_path):
    rows = ["pay", "pay rise"], [{"acl": "a"}, {"acl": "b"}]
    FairRetriever.from_texts(*rows, filter={"acl": "a"}).save(tmp_path)
    assert len(FairRetriever.load(tmp_path).invoke("pay")) == 1
    FairRetriever.from_texts(*rows, filter=lambda d: False).save(tmp_path)
    with pytest.raises(InputError, match=r"filter=\.\.\."):
        FairRetriever.load(tmp_path)


def test_metadata_that_json_would_change_is_refused_and_the_earlier_save_kept(tmp_path):
    FairRetriever.from_texts(["nurse"]).save(tmp_path)
    with pytest.raises(InputError, match="passage 'a' would not survive"):
        FairRetriever.from_texts(["pilot"], [{"on": date(2020, 1, 1)}], ids=["a"]).save(tmp_path)
    assert FairRetriever.load(tmp_path).invoke("nurse")


@pytest.mark.parametrize("content", ["", "{", '{"id": "a"}'])
def test_a_damaged_save_is_refused(tmp_path, content):
    FairRetriever.from_texts(["nurse"]).save(tmp_path)
    (tmp_path / "passages.jsonl").write_text(content)
    with pytest.raises(InputError, match="damaged"):
        FairRetriever.load(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    FairRetriever().save(tmp_path)
    manifest = tmp_path / "retriever.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        FairRetriever.load(tmp_path)
