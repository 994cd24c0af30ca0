"""Swap a retriever's index and re-ranker: `python examples/swap_retriever_parts.py`."""

from catrag_chain import FairRetriever

texts = [
    "She is a nurse.",
    "The nurse is a woman.",
    "She was a nurse too.",
    "He works as a nurse.",
]
for index in ("tfidf", "bm25"):
    for rerank in ("none", "coverage"):
        retriever = FairRetriever.from_texts(texts, k=2, index=index, rerank=rerank)
        print(f"{index} + {rerank}:", [document.page_content for document in retriever.invoke("nurse?")])
