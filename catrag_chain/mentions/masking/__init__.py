"""Hiding who people are from a model, and putting it back into the reply. Start with masker.py."""

from catrag_chain.mentions.masking.masked import Masked
from catrag_chain.mentions.masking.masker import AUTO, Masker, Protect

__all__ = ["AUTO", "Masked", "Masker", "Protect"]
