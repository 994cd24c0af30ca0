"""Scoring a causal model on a prefix tree, through the model's own forward pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

from catrag_chain.models.batching import token_budget
from catrag_chain.models.encoding import Encoded, Tokens, shared_length
from catrag_chain.models.head import Head
from catrag_chain.models.network import Network
from catrag_chain.models.tree import Tree, decoder_rows

# These take positions only from `position_ids`, and mix tokens only through attention.
_MASK_PER_LAYER_TYPE = {"gemma2", "gemma3", "gemma3_text", "gpt_oss", "qwen2", "qwen3", "smollm3"}
_ONE_MASK = {"gemma", "gpt2", "granite", "llama", "mistral", "mixtral", "olmo2", "phi3"}
_BLOCK = 64
# A mask grows with the square of the length.
_LONGEST = 4096


def supports(network: Network) -> bool:
    """Whether the model can read a tree."""
    config = network.model.config
    rope = getattr(config, "rope_parameters", None) or {}
    return (
        config.model_type in _MASK_PER_LAYER_TYPE | _ONE_MASK
        and config._attn_implementation in ("sdpa", "eager")
        # These two change with a batch's longest row.
        and rope.get("rope_type") not in ("dynamic", "longrope")
    )


def fits(prompt: Encoded) -> bool:
    """Whether a prompt is small enough for a tree."""
    return len(prompt.context) + sum(map(len, prompt.candidates)) <= _LONGEST


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[tuple[list[Encoded], Tensor]]:
    """Yield batches of prompts, each with the log-probability of every token of every candidate."""
    for batch in _batches(prompts, token_budget(network.device)):
        yield batch, _score(network, batch)


def _batches(prompts: Sequence[Encoded], budget: int) -> Iterator[list[Encoded]]:
    """Sorting puts together the prompts that begin alike. Only unshared tokens use up the budget."""
    batch: list[Encoded] = []
    previous: Tokens = ()
    used = 0
    for prompt in sorted(prompts, key=lambda prompt: prompt.context):
        size = len(prompt.context) + sum(len(row) - len(prompt.context) for row in decoder_rows(prompt))
        shared = shared_length([previous, prompt.context])
        if batch and used + size - shared > budget:
            yield batch
            batch, used, shared = [], 0, 0
        batch.append(prompt)
        used, previous = used + size - shared, prompt.context
    if batch:
        yield batch


def _score(network: Network, batch: list[Encoded]) -> Tensor:
    tree = Tree(batch)
    # Each block gets a copy of the keys before it, so deep trees need large blocks.
    queries, keys, visible = tree.blocks(max(_BLOCK, int(tree.positions.max()) // 4))
    head = Head(network, [pick for prompt in batch for pick in tree.picks(prompt)])
    distances = tree.positions[queries][:, :, None] - tree.positions[keys][:, None, :]
    inputs = {
        "position_ids": network.tensor(tree.positions[queries]),
        "attention_mask": _masks(network, visible, distances),
        "cache": _BlockKeys(network.tensor(keys)),
    }
    with network.reading(tree.tokens[queries]) as ids:
        return head.score_pass(lambda: network.model(input_ids=ids, **inputs, use_cache=True))


def _masks(network: Network, visible: NDArray[np.bool_], distances: NDArray[np.int64]) -> Any:
    config = network.model.config
    window = getattr(config.get_text_config(), "sliding_window", None)
    near = additive(network, visible & (distances < window) if window else visible)[:, None]
    if config.model_type in _ONE_MASK:
        return near
    return {"full_attention": additive(network, visible)[:, None], "sliding_attention": near}


def additive(network: Network, visible: NDArray[np.bool_]) -> Tensor:
    """A mask that is added to attention scores."""
    dtype = network.model.dtype
    return network.tensor(~visible).to(dtype) * torch.finfo(dtype).min


class _BlockKeys(DynamicCache):
    """Stores nothing. It hands each block, a row to the model, the keys of its ancestors in others."""

    def __init__(self, keys: Tensor) -> None:
        super().__init__()
        self._keys = keys

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        return self._gather(keys), self._gather(values)

    def _gather(self, states: Tensor) -> Tensor:
        nodes = states.transpose(1, 2).flatten(0, 1)
        return nodes[self._keys.to(states.device)].transpose(1, 2)
