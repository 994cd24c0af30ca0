"""Hidden states, pooled at three places that tell whether a text answers its question.

One place is the token before the reply. A causal model reads the question after the story, so the others are
the whole question and its last token. An encoder reads both at once, and gives the question and all the text
up to the question's end.
"""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional

from catrag_chain.models.encoding import Encoded

# For each prompt, and each of its places, the indices of that place's tokens among a batch's states.
Places = Sequence[Sequence[Sequence[int]]]


def decoder_places(prompt: Encoded, context: Sequence[int]) -> list[Sequence[int]]:
    """A prompt's places, given the index of each token of its context."""
    question = context[prompt.question.start : prompt.question.stop]
    return [context[-1:]] if prompt.source else [context[-1:], question, question[-1:]]


def encoder_places(prompt: Encoded, first: int) -> list[Sequence[int]]:
    """The same, given the index of its source's first token."""
    end = first + prompt.question.stop
    return [range(first + prompt.question.start, end), range(first, end)]


def pooled(layers: Sequence[Tensor], places: Places) -> Tensor:
    """(prompts, places, layers x width) means of (tokens, width) states, scaled to a mean square of 1."""
    groups = list(chain.from_iterable(places))
    tokens, device = torch.tensor(list(chain.from_iterable(groups))), layers[0].device
    chosen = torch.stack([layer[tokens.to(layer.device)].to(device) for layer in layers], dim=1).float()
    scaled = functional.rms_norm(chosen, chosen.shape[-1:]).flatten(1)
    means = [part.mean(0) for part in scaled.split(list(map(len, groups)))]
    return torch.stack(means).unflatten(0, (len(places), -1))
