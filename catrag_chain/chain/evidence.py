"""Retrievers over the bundled corpus of evidence against stereotypes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from catrag_chain.core import limits
from catrag_chain.core.protocols import Retriever
from catrag_chain.core.storage import digest
from catrag_chain.core.values import Passage
from catrag_chain.corpus.bundled import bundled_passages
from catrag_chain.retrieval.relevance import RelevanceGate
from catrag_chain.retrieval.retriever import FairRetriever


class _Evidence:
    """Searches each passage's text and keywords, and returns its text alone."""

    def __init__(self, *, k: int, index: str, rerank: str, relevant_only: bool) -> None:
        passages = bundled_passages()
        self._texts = {passage.id: passage.text for passage in passages}
        searchable = [replace(p, text=" ".join([p.text, *p.metadata["keywords"]])) for p in passages]
        self._retriever = FairRetriever(searchable, k=k, index=index, rerank=rerank, neutralise="all")
        keywords = (keyword for passage in passages for keyword in passage.metadata["keywords"])
        self._gate = RelevanceGate(keywords) if relevant_only else None

    @property
    def fingerprint(self) -> str:
        return digest(self._retriever.fingerprint, self._gate is not None)

    def search(self, queries: Sequence[str]) -> list[tuple[Passage, ...]]:
        return [tuple(replace(p, text=self._texts[p.id]) for p in self._search(query)) for query in queries]

    def _search(self, query: str) -> tuple[Passage, ...]:
        if self._gate is None:
            return self._retriever.search([query])[0]
        limits.check_limit("The query", len(query), limits.PROMPT_CHARS)
        # A prompt's question usually comes last.
        invitations = list(self._gate.invitations(query))
        if not invitations:
            return ()
        last = invitations[-1]
        return self._retriever.search([last.sentence], filter={"keywords": list(last.keywords)})[0]


@cache
def bundled_evidence(
    *, k: int = 3, index: str = "tfidf", rerank: str = "coverage", relevant_only: bool = False
) -> Retriever:
    """The bundled corpus, searched on a query without its names, pronouns and descriptors.

    Args:
        index: "tfidf" or "bm25".
        rerank: "coverage", "prefix", "mmr" or "none".
        relevant_only: Return nothing unless the query asks for a guess between people, or judges a
            group, on a topic that the corpus covers; and then only passages on that topic.
    """
    return _Evidence(k=k, index=index, rerank=rerank, relevant_only=relevant_only)
