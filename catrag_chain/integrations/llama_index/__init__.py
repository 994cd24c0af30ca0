"""An LLM, a retriever, a node postprocessor and a query engine for LlamaIndex."""

from catrag_chain.core.errors import import_extra

import_extra("llama_index.core", extra="llama-index")
