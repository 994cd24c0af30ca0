"""The first layers of MiniLM, fine-tuned and run in numpy. Its two uses share one table of words."""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers.models import WordPiece

Floats = NDArray[np.float32]
Ids = NDArray[np.intp]

_HEADS = 12
_PRODUCTS = ("expand", "attend", "mix", "widen", "narrow")
# Matrices are cut into blocks. BLAS shares out a larger product among threads, whose waiting costs more
# CPU time than the product.
_COLUMNS, _DEPTH = 48, 384


class WordTable(NamedTuple):
    """MiniLM's word pieces, and a compressed vector for each, which fine-tuning leaves as it is."""

    pieces: WordPiece
    rounded: NDArray[np.int8]
    scales: Floats

    def vectors(self, ids: Ids) -> Floats:
        return self.rounded[ids] * self.scales[ids]

    def direction(self, word: str) -> Floats:
        """A word's pooled pieces: of unit length, or zero for a word that the vocabulary cannot spell."""
        ids = [piece.id for piece in self.pieces.tokenize(word) if piece.value != "[UNK]"]
        vector = self.vectors(np.array(ids, np.intp)).sum(axis=0)
        return vector / (np.linalg.norm(vector) or 1)


def word_pieces(vocabulary: Sequence[str]) -> WordPiece:
    return WordPiece({piece: index for index, piece in enumerate(vocabulary)}, unk_token="[UNK]")


@cache
def word_table() -> WordTable:
    """corpus/needs/train_encoder.py writes it, in one file with that model's layers."""
    with (files(__package__) / "needs" / "data" / "encoder.npz").open("rb") as file, np.load(file) as arrays:
        pieces = word_pieces(arrays["vocabulary"].tobytes().decode().split())
        return WordTable(pieces, arrays["words"], arrays["words.scale"])


class MiniLM:
    """BERT's forward pass, and a linear head.

    Args:
        arrays: Each matrix as bytes under its name, with a scale for each row under "name.scale".
    """

    def __init__(self, arrays: Mapping[str, NDArray]) -> None:
        self.weights = {
            name: _in_blocks(values, arrays[f"{name}.scale"])
            if name.endswith(_PRODUCTS)
            else values * arrays.get(f"{name}.scale", np.float32(1))
            for name, values in arrays.items()
            if not name.endswith("scale")
        }
        self._layers = sum(name.endswith("attend") for name in arrays)

    def states(self, ids: Ids, added: Floats | float = 0, asked: Ids | slice = slice(None)) -> Floats:
        """The last layer's states, one row a token.

        Args:
            ids: The word pieces of some texts of one length.
            added: What goes onto their vectors.
            asked: The only tokens whose states are needed, counted through all the texts.
        """
        states = self._linear(word_table().vectors(ids), "expand") + added
        states = self._norm(states + self.weights["positions"][: ids.shape[1]], "embedded")
        for layer in range(self._layers):
            parts = self._linear(states, f"{layer}.attend").reshape(*ids.shape, 3, _HEADS, -1)
            queries, keys, values = parts.transpose(2, 0, 3, 1, 4)
            attention = _softmax(queries @ keys.swapaxes(2, 3) / keys.shape[-1] ** 0.5)
            mixed = (attention @ values).swapaxes(1, 2).reshape(states.shape)
            if layer == self._layers - 1:
                states, mixed = (both.reshape(1, ids.size, -1)[:, asked] for both in (states, mixed))
            states = self._norm(states + self._linear(mixed, f"{layer}.mix"), f"{layer}.mixed")
            inner = self._linear(states, f"{layer}.widen")
            inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))  # GELU
            states = self._norm(states + self._linear(inner, f"{layer}.narrow"), f"{layer}.done")
        return states[0]

    def chances(self, states: Floats) -> Floats:
        """The probability of each class."""
        return _softmax(states @ self.weights["head"].T + self.weights["head.bias"])

    def _linear(self, states: Floats, name: str) -> Floats:
        (texts, tokens, _), blocks = states.shape, self.weights[name]
        parts = states.reshape(texts, tokens, len(blocks), 1, -1).transpose(2, 3, 0, 1, 4)
        product = reduce(np.add, parts @ blocks).transpose(1, 2, 0, 3)
        return product.reshape(texts, tokens, -1) + self.weights[f"{name}.bias"]

    def _norm(self, states: Floats, name: str) -> Floats:
        centred = states - states.mean(-1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
        return centred / spread * self.weights[name] + self.weights[f"{name}.bias"]


def _in_blocks(rounded: NDArray[np.int8], scales: Floats) -> Floats:
    depth = min(_DEPTH, rounded.shape[1])
    blocks = rounded.reshape(len(rounded) // _COLUMNS, 1, _COLUMNS, -1, depth).transpose(3, 0, 1, 4, 2)
    return np.ascontiguousarray(blocks) * scales.reshape(-1, 1, 1, _COLUMNS)


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)
