"""A chat model, agent middleware and a document compressor for LangChain."""
