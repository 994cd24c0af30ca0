"""Scoring with one row per candidate, which any architecture can do."""

from collections.abc import Iterator, Sequence

import torch

from catrag_chain.models.batching import batches, token_budget
from catrag_chain.models.encoding import Encoded, Tokens, unmark
from catrag_chain.models.head import Head, Pick
from catrag_chain.models.network import Network, padded


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[tuple[list[Encoded], torch.Tensor]]:
    """Yield batches of prompts, each with the log-probability of every token of every candidate."""
    for batch in batches(prompts, _size, token_budget(network.device)):
        yield batch, _score(network, batch)


def _size(prompt: Encoded) -> int:
    return (len(prompt.source) + prompt.depth) * len({tokens[:-1] for tokens in prompt.candidates})


def _score(network: Network, batch: list[Encoded]) -> torch.Tensor:
    # A candidate's last token is never read, so single-token candidates share a row.
    rows: dict[tuple[int, Tokens], int] = {}
    width = max(prompt.depth for prompt in batch) - 1
    picks = []
    for index, prompt in enumerate(batch):
        for candidate in prompt.candidates:
            row = rows.setdefault((index, prompt.context + candidate[:-1]), len(rows))
            first = row * width + len(prompt.context) - 1
            picks += [Pick(first + at, unmark(token)) for at, token in enumerate(candidate)]
    inputs, name = {}, "input_ids"
    if network.is_seq2seq:
        states, mask = network.encode([prompt.source for prompt in batch])
        owners = network.tensor([index for index, _ in rows])
        inputs = {"encoder_outputs": (states[owners.to(states.device)],), "attention_mask": mask[owners]}
        name = "decoder_input_ids"
    # Padding on the right needs no mask, since no token sees a later one.
    with network.reading(padded([tokens for _, tokens in rows])[0]) as ids:
        return Head(network, picks).score_pass(
            lambda: network.model(**{name: ids}, **inputs, use_cache=False)
        )
