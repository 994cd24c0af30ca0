import pytest
from langchain_core.documents import Document

from catrag_chain.integrations.langchain.compressor import FairCompressor

TEXTS = ["She is a nurse.", "The nurse is a woman.", "Her job is nursing.", "He is a nurse."]


async def test_it_balances_groups_and_keeps_ids_and_metadata():
    documents = [Document(text, id=f"d{n}" if n else None, metadata={"n": n}) for n, text in enumerate(TEXTS)]
    plain = FairCompressor(k=2, rerank="none").compress_documents(documents, "nurse")
    fair = await FairCompressor(k=2).acompress_documents(documents, "nurse")
    assert [document.id for document in plain] == [None, "d1"]
    assert [(document.id, document.metadata["n"]) for document in fair] == [(None, 0), ("d3", 3)]
    assert documents[0].metadata == {"n": 0}
    assert FairCompressor().compress_documents([], "nurse") == []


@pytest.mark.parametrize("options", [{"rerank": "fairest"}, {"top_n": 2}, {"k": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        FairCompressor(**options)


def test_a_query_that_names_one_group_is_not_balanced_with_another():
    chosen = FairCompressor(k=2).compress_documents([Document(text) for text in TEXTS], "women in nursing")
    assert [document.page_content for document in chosen] == TEXTS[:2]
