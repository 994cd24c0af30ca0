"""The re-rankers as a LangChain document compressor."""

from collections.abc import Sequence
from typing import Any

from langchain_core.documents import BaseDocumentCompressor, Document
from pydantic import ConfigDict

from catrag_chain.integrations.reranking import RerankSettings
from catrag_chain.retrieval.documents import to_document, to_passage


class FairCompressor(RerankSettings, BaseDocumentCompressor):
    """Keeps any one group from filling the top of another retriever's results."""

    model_config = ConfigDict(extra="forbid")

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Any = None
    ) -> Sequence[Document]:
        """Copies of the chosen documents, with their ids and metadata. The documents come best first."""
        passages = [to_passage(document) for document in documents]
        return [
            to_document(passage).model_copy(update={"id": documents[at].id})
            for at, passage in self.choose(passages, query)
        ]
