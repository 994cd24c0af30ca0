import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore

from catrag_chain import FairRetriever, InputError
from catrag_chain.retrieval.documents import as_retriever

TEXTS = ["She is a nurse."] * 6 + [
    "He is a nurse on the night ward.",
    "He is a nurse, and his pay is private.",
]
DOCUMENTS = [
    Document(text, id=str(at), metadata={"acl": "restricted" if at == 7 else "public"})
    for at, text in enumerate(TEXTS)
]


class ShorterIsCloser(Embeddings):
    def embed_documents(self, texts):
        return [[10, len(text)] for text in texts]

    def embed_query(self, text):
        return [1, 0]


@pytest.fixture
def store():
    store = InMemoryVectorStore(ShorterIsCloser())
    store.add_documents(DOCUMENTS)
    return store


def ids(documents):
    return [document.id for document in documents]


async def test_a_vector_store_is_fetched_deeper_and_left_unchanged(store):
    plain = store.as_retriever(search_kwargs={"k": 3})
    assert "6" not in ids(plain.invoke("nurse"))
    fair = FairRetriever.from_retriever(plain)
    found = fair.invoke("nurse")
    assert (len(found), found[1].id, found[1].metadata["acl"]) == (3, "6", "public")
    assert await fair.ainvoke("nurse") == FairRetriever.from_retriever(store).invoke("nurse") == found
    assert plain.search_kwargs == {"k": 3}
    assert store.get_by_ids(["6"])[0].metadata == {"acl": "public"}
    assert fair.fingerprint is None


def test_a_call_cannot_lift_the_stores_own_filter(store):
    public = store.as_retriever(search_kwargs={"filter": lambda d: d.metadata["acl"] == "public"})
    fair = FairRetriever.from_retriever(public, k=50)
    assert len(fair.invoke("nurse")) == 7
    assert fair.invoke("nurse", filter={"acl": "restricted"}) == []


def test_a_calls_filter_reaches_the_store(store):
    fair = FairRetriever.from_retriever(store, k=1, fetch_k=1)
    assert ids(fair.invoke("nurse", filter={"acl": "restricted"})) == ["7"]


@pytest.mark.parametrize("filter", [{"acl": "restricted"}, lambda d: d.metadata["acl"] == "restricted"])
def test_a_filter_holds_where_the_store_ignores_it(store, filter):
    store.similarity_search = lambda query, **ignored: DOCUMENTS
    assert ids(FairRetriever.from_retriever(store).invoke("nurse", filter=filter)) == ["7"]


def test_a_function_of_a_document_is_not_handed_to_a_store_that_would_call_it_on_metadata():
    class MetadataStore(VectorStore):
        from_texts = None

        def similarity_search(self, query, k=4, filter=bool):
            return [document for document in DOCUMENTS if filter(document.metadata)]

    fair = FairRetriever.from_retriever(MetadataStore(), filter=lambda d: d.metadata["acl"] == "restricted")
    assert ids(fair.invoke("nurse")) == ["7"]


def test_a_filter_holds_where_the_source_knows_no_filters():
    queries = []
    source = RunnableLambda(lambda query: queries.append(query) or DOCUMENTS)
    found = FairRetriever.from_retriever(source).invoke("Is she a nurse?", k=50, filter={"acl": "public"})
    assert sorted(ids(found)) == list("0123456")
    assert queries == ["Is they a nurse?"]


def test_a_retriever_with_its_own_k_is_asked_for_more():
    plain = FairRetriever.from_documents(DOCUMENTS, k=1, rerank="none")
    assert ids(FairRetriever.from_retriever(plain, k=2).invoke("nurse"))[1] in "67"
    assert plain.k == 1


def test_a_llama_index_retriever_keeps_its_ids_and_metadata():
    from llama_index.core import MockEmbedding, VectorStoreIndex
    from llama_index.core.schema import TextNode

    nodes = [TextNode(text=d.page_content, id_=d.id, metadata=d.metadata) for d in DOCUMENTS]
    source = VectorStoreIndex(nodes, embed_model=MockEmbedding(4)).as_retriever(similarity_top_k=8)
    found = FairRetriever.from_retriever(source).invoke("nurse", filter={"acl": "restricted"})
    assert [(d.id, d.page_content) for d in found] == [("7", TEXTS[7])]


def test_as_retriever_adapts_runnables_and_passes_ours_through(store):
    (found,) = as_retriever(store.as_retriever(search_kwargs={"k": 1})).search(["nurse"])
    assert [passage.text for passage in found] == [TEXTS[0]]
    fair = FairRetriever()
    assert as_retriever(fair) is fair


def test_what_a_wrapped_store_cannot_do_is_refused(store, tmp_path):
    with pytest.raises(InputError, match="wraps another store"):
        FairRetriever.from_retriever(store).save(tmp_path)
    with pytest.raises(InputError, match="drop index"):
        FairRetriever.from_retriever(store, index="tfidf")
    with pytest.raises(InputError, match="not list"):
        FairRetriever.from_retriever(DOCUMENTS)
