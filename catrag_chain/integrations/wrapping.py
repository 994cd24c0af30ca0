"""`wrap`: a model in, the same kind of model out, with the mitigations around it."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from catrag_chain.integrations.mitigations import Mitigations
from catrag_chain.mentions.masking import AUTO, Protect


def wrap(
    llm: Any,
    *,
    protect: Protect = AUTO,
    terms: Mapping[str, Sequence[str]] | None = None,
    keep: Sequence[str] = (),
    exempt_tools: Sequence[str] = (),
    allow_unread: bool = False,
    evidence: Any = True,
    projection: Any = None,
    selective: bool = True,
    **settings: Any,
) -> Any:
    """Put the mitigations around a model, which is left as it is.

    Args:
        llm: A LlamaIndex LLM, which gives a LlamaIndex LLM; or a Hugging Face model id, a transformers
            model or a LangChain model, which give a LangChain chat model. Local weights are shared.
        protect: What is masked before the model reads it, and restored after. "auto" is every attribute
            of particular people that the request does not need; a list is those, always; [] is nothing.
        terms: Further words to mask, by attribute.
        keep: Words and phrases never to mask.
        exempt_tools: The names of tools whose results are not masked.
        allow_unread: With a list to protect, send a message in a language that is not covered.
        evidence: True for the bundled corpus, False for none, or a retriever of your own evidence.
        projection: None projects wherever the model allows it, True insists, False never does.
            A `Projection` takes the place of the default one.
        selective: False is the paper's way: always project, and always add evidence.
        **settings: `max_tokens`, `temperature`, `top_p` and `stop` for every call, and `tokenizer` for a
            transformers model. LangChain models also take `cache`, `callbacks` and the like.

    Raises:
        InputError: An argument is unknown, or a hosted model is asked for a projection.
    """
    mitigations = Mitigations(
        protect, terms, keep, exempt_tools, allow_unread, evidence, projection, selective
    )
    llama_index = sys.modules.get("llama_index.core.llms.llm")
    if llama_index is not None and isinstance(llm, llama_index.LLM):
        from catrag_chain.integrations.llama_index.llm import CatRAGLLM

        return CatRAGLLM.around(llm, mitigations, **settings)

    from catrag_chain.integrations.langchain.chat_model import CatRAGChatModel

    return CatRAGChatModel.around(llm, mitigations, **settings)
