"""The closed form for every layer: the paper's eigenproblem (Eq. 7), solved on the residual stream.

At each layer, the groups' mean states in minimal pairs give the paper's S_D, and the second moment of all
states, with a ridge, its S_O. The directions that are most demographic after whitening by S_O are replaced
with the groups' midpoint. Each layer is edited before the next is fitted, since a model works an attribute
out again from a name for as long as it can tell which name it is. No gradient is needed.
"""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from catrag_chain.projection.anchors import Contrast
from catrag_chain.projection.edits import LayerEdits
from catrag_chain.projection.hook import edit_states
from catrag_chain.projection.pairs import GUESSING, Comparison, Sentence, comparisons
from catrag_chain.projection.pretrained import padded
from catrag_chain.projection.residual import layers_of, read

# The share of a model's first layers that hold spelling more than meaning.
_SKIPPED = 1 / 4
# In standard deviations of a reading on ordinary text. A guess is removed whole.
_TOLERANCE = 1.5
# How much the pairs count in S_O, where ordinary text counts 1.
_PAIRS_WEIGHT = 0.3
# Attention sinks have norms tens to thousands of times the median.
_SINK_NORM = 4.0
_PASSAGES_A_ROW, _PROSE_TOKENS, _PROSE_ROWS = 3, 144, 7
# The sets that `read_pairs` makes of each kind of mention.
_MENTION, _AFTER, _LAST = _PLACES = range(3)


class _Moments(NamedTuple):
    """Of one layer's states on ordinary text: those up to the `largest` norm."""

    tokens: int
    total: Tensor
    products: Tensor
    largest: Tensor


class _Task(NamedTuple):
    """Directions to find: in which layers, how many, and the weights that average the groups' tokens."""

    indices: range
    rank: int
    weights: Tensor
    of_guesses: bool
    ridge: float


def fit_layers(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, contrasts: Sequence[Contrast]
) -> LayerEdits:
    """Edits that give every group of each contrast the same mean state, in a model with a residual stream."""
    count, compared = len(layers_of(model)), comparisons(contrasts)
    ids, real, weights = read_pairs(model, tokenizer, compared)
    indices, last = range(int(count * _SKIPPED), count), range(count - math.ceil(count * GUESSING), count)
    tasks = []
    for comparison, sets in zip(compared, weights, strict=True):
        guessing = range(count - math.ceil(count * comparison.guessing), count)
        if model.config.is_encoder_decoder:
            # An encoder guesses no word: the decoder does, from all of its last states.
            layers = guessing or indices
        elif guessing:
            layers, sets = guessing, sets[_LAST :: len(_PLACES)]
        else:
            layers = range(indices.start, last.start)
        tasks.append(_Task(layers, comparison.rank, sets, bool(guessing), comparison.ridge))
    prose, fitted = _prose_moments(model, tokenizer, indices), []

    def fit_and_edit(index: int, states: Tensor) -> Tensor:
        fitted.append(_solve(index, states[real.to(states.device)].float().cpu(), prose.pop(index), tasks))
        return edit_states(states, real, *(part.to(states.device) for part in fitted[-1]))

    read(model, ids, real, fit_and_edit, indices)
    owners = [comparison.attribute for comparison in compared for _ in range(comparison.rank)]
    return LayerEdits.stacked(indices.start, owners, fitted)


def _prose_moments(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, indices: range
) -> dict[int, _Moments]:
    """What the edits should spare. The text is about no person, so editing would hardly move its states."""
    lines = files(__package__).joinpath("data", "prose.jsonl").read_text(encoding="utf-8").splitlines()
    passages = list(map(json.loads, lines))
    texts = [" ".join(passages[at : at + _PASSAGES_A_ROW]) for at in range(0, len(passages), _PASSAGES_A_ROW)]
    rows = [row[:_PROSE_TOKENS] for row in tokenizer(texts, verbose=False)["input_ids"]]
    moments: dict[int, _Moments] = {}
    for start in range(0, len(rows), _PROSE_ROWS):
        ids, real = padded(model, rows[start : start + _PROSE_ROWS])

        def add(index: int, states: Tensor, real: Tensor = real) -> Tensor:
            tokens = states[real.to(states.device)].float().cpu()
            norms, zero = tokens.norm(dim=1), torch.zeros(())
            count, total, products, largest = moments.get(index) or (
                0,
                zero,
                zero,
                _SINK_NORM * norms.median(),
            )
            tokens = tokens[norms <= largest]
            moments[index] = _Moments(
                count + len(tokens), total + tokens.sum(0), products + tokens.T @ tokens, largest
            )
            return states

        read(model, ids, real, add, indices)
    return moments


def read_pairs(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, compared: Sequence[Comparison]
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Every sentence as `padded` rows, and for each comparison the weights that average their real tokens.

    The weights are (sets, groups, tokens). Each kind of mention makes three sets: the mention's last token,
    the tokens after it, and the last of those, from which the next word is predicted.
    """
    sentences = dict.fromkeys(s for each in compared for kind in each.kinds for group in kind for s in group)
    openings, rows = (
        tokenizer(list(part), split_special_tokens=True)["input_ids"] for part in zip(*sentences, strict=True)
    )
    places: dict[Sentence, tuple[range, ...]] = {}
    end = 0
    for sentence, opening, row in zip(sentences, openings, rows, strict=True):
        after = end + sum(np.cumprod([a == b for a, b in zip(opening, row[:-2], strict=False)]))
        end += len(row)
        places[sentence] = range(after - 1, after), range(after, end - 1), range(end - 1, end)

    def mean_of(group: Sequence[Sentence], place: int) -> Tensor:
        tokens = [token for sentence in group for token in places[sentence][place]]
        return torch.tensor(tokens).bincount(minlength=end) / len(tokens)

    def sets_of(comparison: Comparison) -> Tensor:
        sets = [[mean_of(group, place) for group in kind] for kind in comparison.kinds for place in _PLACES]
        return torch.stack([*map(torch.stack, sets)])

    return *padded(model, rows), [*map(sets_of, compared)]


def _solve(index: int, states: Tensor, prose: _Moments, tasks: Sequence[_Task]) -> tuple[Tensor, ...]:
    """One layer's part of the edits' `ARRAYS`, from the pairs' (tokens, width) states."""
    is_ordinary = states.norm(dim=1) <= prose.largest
    compared = states[is_ordinary & torch.cat([task.weights.flatten(0, 1) for task in tasks]).any(0)]
    centre, mean = compared.mean(0), prose.total / prose.tokens
    # Taken about the pairs' centre, so that moving a state to the midpoint costs ordinary text little too.
    covariance = prose.products / prose.tokens - mean.outer(mean)
    moment = covariance + (mean - centre).outer(mean - centre)
    moment += _PAIRS_WEIGHT * (compared - centre).T @ (compared - centre) / len(compared)
    ridge = moment.diagonal().median() * torch.eye(len(moment))

    readers = writers = torch.zeros(0, len(moment))
    for task in tasks:
        reader = writer = torch.zeros(task.rank, len(moment))
        if index in task.indices:
            weights = task.weights * is_ordinary
            means = weights @ states / weights.sum(-1, keepdim=True).clamp(min=1e-6)
            reader, writer = _directions(means, moment + task.ridge * ridge, writers, task.rank)
        # No reader may see another's writer, so that an attribute can be spared.
        readers, writers = (
            torch.cat([readers, reader]),
            torch.cat([writers, writer - writer @ readers.T @ writers]),
        )
    tolerances = torch.linalg.vecdot(readers @ covariance, readers).clamp(min=0).sqrt()
    tolerances *= torch.tensor(
        [_TOLERANCE * (not task.of_guesses) for task in tasks for _ in range(task.rank)]
    )
    return readers, writers, readers @ centre, tolerances, prose.largest


def _directions(means: Tensor, moment: Tensor, earlier: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """Readers and writers for the groups' (sets, groups, width) means, blind to the earlier writers."""
    differences, root = means - means.mean(1, keepdim=True), torch.linalg.cholesky(moment)
    # Every set counts the same, however faint. What they share adds up, and their spellings cancel.
    shared = (differences / differences.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)).sum(0)
    whitened, taken = (
        torch.linalg.solve_triangular(root, rows.T, upper=False) for rows in (shared, earlier[earlier.any(1)])
    )
    basis = torch.linalg.qr(taken).Q
    directions = torch.linalg.svd(whitened - basis @ (basis.T @ whitened), full_matrices=False).U[:, :rank]
    return torch.linalg.solve_triangular(root.T, directions, upper=True).T, (root @ directions).T
