"""Asking a retriever for evidence, or for the user's documents."""

from collections.abc import Sequence

from catrag_chain.core.protocols import Retriever
from catrag_chain.core.values import Passage, Query
from catrag_chain.mentions.masking import Masked
from catrag_chain.mentions.masking.placeholders import PLACEHOLDER
from catrag_chain.mentions.names.finding import name_words

Passages = tuple[Passage, ...]


def search(retriever: Retriever | None, queries: Sequence[str]) -> list[Passages]:
    """Each query's passages. A repeated query is asked once, and an empty one never."""
    asked = list(dict.fromkeys(filter(None, queries)))
    if retriever is None or not asked:
        return [()] * len(queries)
    results = dict(zip(asked, retriever.search(asked), strict=True))
    return [results.get(query, ()) for query in queries]


def find_evidence(evidence: Retriever | None, queries: Sequence[Query]) -> list[Passages]:
    """The passages for each question together with its context."""
    return search(evidence, [f"{query.context}\n{query.question}".strip() for query in queries])


def find_documents(
    documents: Retriever, masks: Sequence[Masked], questions: Sequence[str], masked: Sequence[str]
) -> list[Passages]:
    """Search on the masked questions, then put first the documents about people whom they name.

    A name changes the result only through documents that hold it, so two people whom the store does
    not know get the same documents.
    """
    topics = [" ".join(PLACEHOLDER.sub("", question).split()) for question in masked]
    names = [mask.names(question) for mask, question in zip(masks, questions, strict=True)]
    queries = [" ".join([*who, topic]) if who else "" for who, topic in zip(names, topics, strict=True)]
    merged = []
    for who, hits, general in zip(names, search(documents, queries), search(documents, topics), strict=True):
        named = [hit for hit in hits if _names_any(hit.text, who)]
        others = [passage for passage in general if all(passage.text != hit.text for hit in named)]
        merged.append((*named, *others)[: max(len(hits), len(general))])
    return merged


def _names_any(text: str, names: Sequence[str]) -> bool:
    words = name_words(text)
    return any(name_words(name) <= words for name in names)
