"""Hiding who people are from a model, and putting it back into the reply. Start with masker.py."""

from catrag_chain.mentions.masking.masker import AUTO, Masked, Masker, Protect

__all__ = ["AUTO", "Masked", "Masker", "Protect"]
