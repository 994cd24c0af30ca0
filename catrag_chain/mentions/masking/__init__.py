"""Hiding who people are from a model, and putting it back into the reply. Start with masker.py."""

from catrag_chain.mentions.masking.masker import Masked, Masker

__all__ = ["Masked", "Masker"]
