"""The anchors' scatter matrices (Eq. 20 and 21), each kept as a thin factor F with S = F.T @ F."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from catrag_chain.core.errors import InputError
from catrag_chain.projection.anchors import Anchors, Contrast
from catrag_chain.projection.embeddings import embed_tokens
from catrag_chain.projection.spectral import Matrix

# A form of n tokens counts n ** -4 as much as a whole token. Pieces say more about spelling than about
# the word, and groups differ in how often their words are split.
_SPLIT_PENALTY = 4


def word_vectors(model: Any, tokenizer: Any, words: Sequence[str]) -> tuple[Matrix, Matrix]:
    """Each word's vector, (len(words), width), and its weight in a group's mean.

    A word's forms are as given and capitalised, with and without a leading space. A form is the mean of
    its tokens. A word with no form that the tokenizer knows has the weight 0.
    """
    texts = [space + form for word in words for form in (word, _capitalised(word)) for space in (" ", "")]
    encoded = iter(tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"])
    vectors, weights = [], []
    for spellings in zip(encoded, encoded, encoded, encoded, strict=True):
        forms = sorted({tuple(ids) for ids in spellings if ids and tokenizer.unk_token_id not in ids})
        shares = [len(form) ** -_SPLIT_PENALTY / len(form) for form in forms for _ in form]
        tokens = embed_tokens(model, [token for form in forms for token in form] or [0])
        vectors.append(np.average(tokens, axis=0, weights=shares or None))
        weights.append(sum(shares))
    return np.array(vectors), np.array(weights, dtype=np.float64)


def scatter_factors(model: Any, tokenizer: Any, anchors: Anchors) -> tuple[Matrix, Matrix]:
    """The factors of S_D and S_O. Each contrast's part of S_D has trace 1, and so has S_O.

    S_D is the scatter of groups' means, which is the paper's sum over pairs up to a constant. S_O is
    taken about the origin, because removing part of the task anchors' mean would shift every token.
    """
    means = [group_means(model, tokenizer, contrast) for contrast in anchors.contrasts]
    task, weights = word_vectors(model, tokenizer, anchors.task)
    return np.vstack([unit(rows - rows.mean(axis=0)) for rows in means]), unit(task[weights > 0])


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]


def group_means(model: Any, tokenizer: Any, contrast: Contrast) -> Matrix:
    """(groups, width)."""
    means = []
    for words in contrast.groups:
        vectors, weights = word_vectors(model, tokenizer, words)
        if not weights.any():
            raise InputError(
                f"The model's tokenizer cannot spell the {contrast.attribute} anchors {list(words[:5])}. "
                "Use words in a script that the model knows."
            )
        means.append(np.average(vectors, axis=0, weights=weights))
    if np.allclose(means, means[0], rtol=1e-9, atol=0):
        raise InputError(f"The {contrast.attribute} groups are the same to this model. Use other words.")
    return np.array(means)


def unit(values: Matrix) -> Matrix:
    """Scale a vector or a factor so that its squares sum to 1."""
    return values / (np.linalg.norm(values) or 1.0)
