"""One face for LangChain, LlamaIndex and Hugging Face embedders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catrag_chain.core.errors import InputError

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Embedder:
    """Turns texts into unit vectors."""

    embed_passages: Callable[[list[str]], ArrayLike]
    embed_query: Callable[[str], ArrayLike]

    def passages(self, texts: Sequence[str]) -> Vectors:
        """Shape (len(texts), width)."""
        return _unit(self.embed_passages(list(texts)))

    def query(self, text: str) -> Vectors:
        """Shape (width,)."""
        return _unit(self.embed_query(text))


def _unit(values: ArrayLike) -> Vectors:
    vectors = np.asarray(values, dtype=np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))


def as_embedder(embedder: Any) -> Embedder:
    """Adapt LangChain `Embeddings`, a LlamaIndex embedding or the id of a Hugging Face encoder."""
    if isinstance(embedder, str):
        from catrag_chain.retrieval.encoders import EncoderEmbeddings

        embedder = EncoderEmbeddings.from_pretrained(embedder)
    if hasattr(embedder, "embed_documents"):
        return Embedder(embedder.embed_documents, embedder.embed_query)
    if hasattr(embedder, "get_text_embedding_batch"):
        return Embedder(embedder.get_text_embedding_batch, embedder.get_query_embedding)
    raise InputError(
        "A dense or hybrid index needs embedder=: LangChain Embeddings, a LlamaIndex embedding or a "
        f'model id such as "sentence-transformers/all-MiniLM-L6-v2". Got {type(embedder).__name__}.'
    )
