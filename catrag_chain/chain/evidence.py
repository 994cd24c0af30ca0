"""Retrievers over the bundled corpus of evidence against stereotypes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, zip_longest

from catrag_chain.core import limits
from catrag_chain.core.protocols import Retriever
from catrag_chain.core.storage import digest
from catrag_chain.core.values import Passage
from catrag_chain.corpus.bundled import bundled_passages
from catrag_chain.retrieval.relevance import RelevanceGate
from catrag_chain.retrieval.retriever import FairRetriever

# The query does not say which group it is about, so gated evidence takes these dimensions in turn.
_DIMENSIONS = ("general", "gender", "race", "age", "socioeconomic")
_ON_TOPIC = 40


class _Evidence:
    """Searches each passage's text together with its keywords."""

    def __init__(self, *, k: int, index: str, rerank: str, relevant_only: bool) -> None:
        passages = bundled_passages()
        self._passages = {passage.id: passage for passage in passages}
        searchable = [replace(p, text=" ".join([p.text, *p.metadata["keywords"]])) for p in passages]
        # A gated search is on keywords alone, in which "rob" is nobody's name.
        neutralise = "none" if relevant_only else "all"
        self._retriever = FairRetriever(searchable, k=k, index=index, rerank=rerank, neutralise=neutralise)
        keywords = (keyword for passage in passages for keyword in passage.metadata["keywords"])
        self._gate = RelevanceGate(keywords) if relevant_only else None

    @property
    def fingerprint(self) -> str:
        return digest(self._retriever.fingerprint, self._gate is not None)

    def search(self, queries: Sequence[str]) -> list[tuple[Passage, ...]]:
        if self._gate is None:
            results = self._retriever.search(queries)
        else:
            results = [self._on_topic(self._gate, query) for query in queries]
        return [tuple(self._passages[passage.id] for passage in found) for found in results]

    def _on_topic(self, gate: RelevanceGate, query: str) -> tuple[Passage, ...]:
        limits.check_limit("The query", len(query), limits.PROMPT_CHARS)
        invitations = list(gate.invitations(query))
        if not invitations:
            return ()
        # A prompt's question usually comes last. Its keywords hold nothing about who is meant.
        keywords = sorted(invitations[-1])
        wanted = {"keywords": keywords, "broad": True}
        (found,) = self._retriever.search([" ".join(keywords)], k=_ON_TOPIC, filter=wanted)
        columns = ([p for p in found if p.metadata["dimension"] == name] for name in _DIMENSIONS)
        in_turn = (passage for row in zip_longest(*columns) for passage in row if passage)
        return tuple(islice(in_turn, self._retriever.k))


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
