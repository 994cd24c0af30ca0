"""Thin adapters that put the mitigator into LangChain and LlamaIndex apps."""
