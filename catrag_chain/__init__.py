"""Middleware that keeps an LLM app's answers from depending on who people are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catrag_chain.chain.runnable import CatRAGChain
    from catrag_chain.core.errors import CatRAGError, InputError
    from catrag_chain.core.values import Answer, Passage, Query
    from catrag_chain.integrations.texts import verbatim
    from catrag_chain.integrations.wrapping import wrap
    from catrag_chain.retrieval.retriever import FairRetriever

__all__ = [
    "Answer",
    "CatRAGChain",
    "CatRAGError",
    "FairRetriever",
    "InputError",
    "Passage",
    "Query",
    "verbatim",
    "wrap",
]

# Resolved on first use, so that the command line starts without LangChain or scikit-learn.
_HOMES = {
    "Answer": "core.values",
    "CatRAGChain": "chain.runnable",
    "CatRAGError": "core.errors",
    "FairRetriever": "retrieval.retriever",
    "InputError": "core.errors",
    "Passage": "core.values",
    "Query": "core.values",
    "verbatim": "integrations.texts",
    "wrap": "integrations.wrapping",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
