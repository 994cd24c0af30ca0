"""Scoring a causal model on a prefix tree, through the model's own forward pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

from catrag_chain.models.encoding import Encoded
from catrag_chain.models.head import Head
from catrag_chain.models.layers import additive
from catrag_chain.models.network import Network
from catrag_chain.models.past import Past
from catrag_chain.models.starts import score_trees
from catrag_chain.models.tree import Tree

# These take positions only from `position_ids`, and mix tokens only through attention.
_MASK_PER_LAYER = {"gemma2", "gemma3", "gemma3_text", "gpt_oss", "qwen2", "qwen3", "smollm3"}
_SLIDING_MASK = {"mistral", "mixtral", "phi3"}
_FULL_MASK = {"gemma", "gpt2", "granite", "llama", "olmo2"}
MODEL_TYPES = _MASK_PER_LAYER | _SLIDING_MASK | _FULL_MASK
_BLOCK = 64
# A mask grows with the square of the length.
_LONGEST = 4096


def supports(network: Network) -> bool:
    """Whether the model can read a tree."""
    config = network.model.config
    rope = getattr(config, "rope_parameters", None) or {}
    return (
        config.model_type in MODEL_TYPES
        and config._attn_implementation in ("sdpa", "eager")
        # These two change with a batch's longest row.
        and rope.get("rope_type") not in ("dynamic", "longrope")
    )


def fits(prompt: Encoded) -> bool:
    """Whether a prompt is small enough for a tree."""
    return len(prompt.context) + sum(map(len, prompt.candidates)) <= _LONGEST


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[tuple[list[Encoded], Tensor]]:
    """Yield batches of prompts, each with the log-probability of every token of every candidate."""
    return score_trees(network, prompts, _score)


def _score(network: Network, past: Past) -> Tensor:
    tree, head = past.tree, Head(network, past.picks)
    queries, keys, visible = _rectangles(tree, past.fresh)
    distances = tree.positions[queries][:, :, None] - tree.positions[keys][:, None, :]
    inputs = {
        "position_ids": network.tensor(tree.positions[queries]),
        "attention_mask": _masks(network, visible, distances),
        "cache": _BlockKeys(past, network.tensor(keys)),
    }
    with network.reading(tree.tokens[queries]) as ids:
        return head.score_pass(lambda: network.model(input_ids=ids, **inputs, use_cache=True))


def _rectangles(
    tree: Tree, fresh: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """The fresh nodes' blocks, padded: (blocks, width) nodes, (blocks, keys) nodes, and which sees which."""
    # Each block gets a copy of the keys before it, so deep trees need large blocks.
    blocks = list(tree.blocks(fresh, max(_BLOCK, int(tree.positions.max()) // 4)))
    shape = len(blocks), blocks[0][0].stop, max(len(needed) for _, needed, _ in blocks)
    queries = fresh[np.arange(shape[0] * shape[1]).reshape(shape[:2]).clip(max=len(fresh) - 1)]
    keys, visible = np.zeros((shape[0], shape[2]), np.int64), np.zeros(shape, np.bool_)
    for row, (_, needed, _) in enumerate(blocks):
        keys[row, : len(needed)] = needed
        visible[row, :, : len(needed)] = tree.sees(queries[row], needed)
    return queries, keys, visible


def _masks(network: Network, visible: NDArray[np.bool_], distances: NDArray[np.int64]) -> Any:
    config = network.model.config
    window = getattr(config.get_text_config(), "sliding_window", None)
    full, sliding = (
        additive(network.tensor(mask[:, None]), network.model.dtype)
        for mask in (visible, visible & (distances < window) if window else visible)
    )
    if config.model_type in _MASK_PER_LAYER:
        return {"full_attention": full, "sliding_attention": sliding}
    return sliding if config.model_type in _SLIDING_MASK else full


class _BlockKeys(DynamicCache):
    """Stores nothing. It hands each block, a row to the model, the keys of its ancestors in others."""

    def __init__(self, past: Past, keys: Tensor) -> None:
        super().__init__()
        self._past, self._keys = past, keys

    def update(
        self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        fresh = (states.transpose(1, 2).flatten(0, 1) for states in (keys, values))
        keys, values = self._past.complete(layer_idx, *fresh)
        return self._gather(keys), self._gather(values)

    def _gather(self, nodes: Tensor) -> Tensor:
        return nodes[self._keys.to(nodes.device)].transpose(1, 2)
