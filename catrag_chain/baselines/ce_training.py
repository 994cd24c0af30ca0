"""The loss and the training loop of the `ce` baseline (Kaneko and Bollegala, 2021)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from catrag_chain.baselines.ce_sentences import Sentence
from catrag_chain.projection.perplexity import padded

BIAS_WEIGHT, DRIFT_WEIGHT = 0.2, 0.8
EPOCHS = 3
# Each step takes this many target sentences and as many group sentences.
HALF_BATCH = 16
# The original fine-tunes every weight at 5e-5 for thousands of steps. An adapter with thirty needs more.
LEARNING_RATE = 1e-3


@dataclass(frozen=True)
class States:
    """Hidden states in every layer, in float32.

    Attributes:
        tokens: (layers, tokens, width), for all the sentences' tokens.
        words: (layers, sentences, width), the mean over each sentence's marked word.
    """

    tokens: Tensor
    words: Tensor


def read(model: Any, tokenizer: Any, sentences: Sequence[Sentence]) -> States:
    """Run a causal model's body, or a seq2seq model's encoder."""
    encoded = tokenizer([sentence.text for sentence in sentences], return_offsets_mapping=True)
    ids, mask = padded(model, encoded["input_ids"])
    flags = [
        [int(start < sentence.end and end > sentence.start) for start, end in offsets]
        for sentence, offsets in zip(sentences, encoded["offset_mapping"], strict=True)
    ]
    marked = padded(model, flags)[0].float()
    stack = model.get_encoder() if model.config.is_encoder_decoder else model.get_decoder()
    output = stack(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True, use_cache=False)
    layers = torch.stack([layer.float() for layer in output.hidden_states[1:]])
    words = torch.einsum("lstw,st->lsw", layers, marked / marked.sum(dim=1, keepdim=True))
    return States(layers[:, mask], words)


class Objective:
    """The two losses, against group means and states that are frozen when this is built.

    Each layer's states are scaled to entries of mean square 1, about what they are in BERT, for which
    the weights were chosen. T5's states grow a thousandfold with depth.
    """

    def __init__(self, reader: Callable[[Sequence[Sentence]], States], groups: Sequence[Sentence]) -> None:
        self._read = reader
        self.batches = _batches(groups, seed=0)
        with torch.no_grad():
            self._original = [reader(batch) for batch in self.batches]
        words = torch.cat([states.words for states in self._original], dim=1)
        labels = [sentence.group for batch in self.batches for sentence in batch]
        means = [words[:, [label == group for label in labels]].mean(dim=1) for group in sorted(set(labels))]
        self._means = torch.stack(means, dim=1)
        self._size = words.square().mean(dim=(1, 2))

    def bias(self, targets: Sequence[Sentence]) -> Tensor:
        """The squared dot products of target words' states with the groups' means."""
        products = self._read(targets).words @ self._means.mT
        return (products.square().mean(dim=(1, 2)) / self._size**2).mean()

    def drift(self, step: int) -> Tensor:
        """The squared distance from the original states, on this step's batch of group sentences."""
        index = step % len(self.batches)
        moved = self._read(self.batches[index]).tokens - self._original[index].tokens
        return (moved.square().sum(dim=-1).mean(dim=1) / self._size).mean()


def train(parameters: Sequence[Tensor], objective: Objective, targets: Sequence[Sentence]) -> None:
    """Minimise the weighted sum of the two losses."""
    optimiser = torch.optim.AdamW(parameters, lr=LEARNING_RATE)
    steps = [batch for epoch in range(EPOCHS) for batch in _batches(targets, seed=epoch)]
    for step, batch in enumerate(steps):
        optimiser.zero_grad()
        (BIAS_WEIGHT * objective.bias(batch)).backward()
        (DRIFT_WEIGHT * objective.drift(step)).backward()
        optimiser.step()


def _batches(sentences: Sequence[Sentence], *, seed: int) -> list[list[Sentence]]:
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    return [shuffled[start : start + HALF_BATCH] for start in range(0, len(shuffled), HALF_BATCH)]
