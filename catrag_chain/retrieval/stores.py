"""Fetching candidates from a store that someone else indexes."""

from collections.abc import Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore, VectorStoreRetriever

from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Passage
from catrag_chain.retrieval.documents import to_passage
from catrag_chain.retrieval.filters import Filter, as_predicate, is_plain


class Store:
    """A LangChain retriever, Runnable or vector store, or a LlamaIndex retriever. It is never changed."""

    def __init__(self, source: Any) -> None:
        self._source = source.as_retriever() if isinstance(source, VectorStore) else source
        if not isinstance(self._source, Runnable) and not hasattr(self._source, "retrieve"):
            raise InputError(
                "Expected a LangChain retriever or vector store, or a LlamaIndex retriever, "
                f"not {type(source).__name__}."
            )

    def fetch(
        self, query: str, depth: int, filters: Sequence[Filter], config: RunnableConfig | None, **options: Any
    ) -> list[Passage]:
        """The store's matches that every filter allows: `depth` of them, where it can be told how many."""
        source, filters = self._source, list(filters)
        if isinstance(source, VectorStoreRetriever):
            options["k"] = depth
            # A filter in the call would replace the store's own, which may be an access rule.
            if filters and "filter" not in source.search_kwargs:
                options |= _handed_over(source.vectorstore, filters[0])
                filters = filters if _is_ours(filters[0]) else filters[1:]
        elif isinstance(source, BaseRetriever):
            sizes = {"k", "top_k"} & type(source).model_fields.keys()
            source = source.model_copy(update=dict.fromkeys(sizes, depth))
        if isinstance(source, Runnable):
            documents = source.invoke(query, config, **options)
        else:
            nodes = [found.node for found in source.retrieve(query, **options)]
            documents = [Document(n.get_content(), id=n.node_id, metadata=n.metadata) for n in nodes]
        # Many stores ignore a filter without a word, so all but their own syntax is checked here.
        tests = [as_predicate(filter) for filter in filters]
        return [passage for passage in map(to_passage, documents) if all(test(passage) for test in tests)]


def _is_ours(filter: Filter) -> bool:
    return callable(filter) or is_plain(filter)


def _handed_over(store: VectorStore, filter: Filter) -> dict[str, Any]:
    """A filter as the store's argument. Only the in-memory store takes a function of a Document."""
    if isinstance(store, InMemoryVectorStore) and _is_ours(filter):
        test = as_predicate(filter)
        return {"filter": lambda document: test(to_passage(document))}
    return {} if callable(filter) else {"filter": filter}
