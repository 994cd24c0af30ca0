"""Scoring a causal model on a prefix tree, through the model's own forward pass.

Token sequences are merged where they begin alike, so that each shared token is computed once. The nodes
are cut into blocks, and the model reads each block as a row, with a mask that shows a node its ancestors.
A pass written by hand over the same tree is only 1.1 times as fast on Llama.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

from catrag_chain.models.attention import by_products
from catrag_chain.models.encoding import Encoded, Tokens, shared_length, unmark
from catrag_chain.models.network import Network, rounded
from catrag_chain.models.output_layer import OutputLayer, Scored, Target
from catrag_chain.models.starts import KeysAndValues, PrefixCache
from catrag_chain.models.states import decoder_places, pooled

_BLOCK = 64
# A mask grows with the square of the length.
_LONGEST = 4096


def _decoder_rows(prompt: Encoded) -> list[Tokens]:
    """What the decoder reads for each candidate, whose last token is only predicted."""
    return [prompt.context + candidate[:-1] for candidate in prompt.candidates]


class Tree:
    """The prefix tree of some prompts and their candidates, with nodes in depth-first order.

    Attributes:
        tokens: Each node's marked token.
        positions: Each node's place in its sequence.
        ends: One past each node's last descendant.
    """

    def __init__(self, prompts: Iterable[Encoded]) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        self._paths: dict[Tokens, list[int]] = {}
        previous: Tokens = ()
        path: list[int] = []
        for row in sorted({row for prompt in prompts for row in _decoder_rows(prompt)}):
            shared = shared_length([previous, row])
            path = path[:shared] + list(range(len(tokens), len(tokens) + len(row) - shared))
            tokens += row[shared:]
            positions += range(shared, len(row))
            self._paths[row], previous = path, row
        self.tokens, self.positions = np.array(tokens), np.array(positions)
        self.ends = np.zeros(len(tokens), np.int64)
        for path in self._paths.values():
            self.ends[path] = path[-1] + 1

    def __len__(self) -> int:
        return len(self.tokens)

    def path(self, prompt: Encoded) -> list[int]:
        """The nodes of a prompt's context."""
        return self._paths[_decoder_rows(prompt)[0]][: len(prompt.context)]

    def targets(self, prompt: Encoded, *, offset: int = 0) -> Iterator[Target]:
        """Every token of every candidate, with the node that predicts it."""
        for candidate, row in zip(prompt.candidates, _decoder_rows(prompt), strict=True):
            for node, token in zip(self._paths[row][-len(candidate) :], candidate, strict=True):
                yield Target(offset + node, unmark(token))

    def sees(self, queries: NDArray[np.int64], keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        """(queries, keys): whether the key is the query's ancestor, or the query itself."""
        return (keys <= queries[:, None]) & (queries[:, None] < self.ends[keys])


def takes(network: Network, prompt: Encoded) -> bool:
    """Whether the model is causal and can be given positions and any mask, and the prompt is small enough."""
    return (
        not network.is_seq2seq
        and bool(network.accepted(position_ids=None))
        and network.model.config._attn_implementation in ("sdpa", "eager")
        and len(prompt.context) + sum(map(len, prompt.candidates)) <= _LONGEST
    )


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[Scored]:
    """Score the prompts, batch by batch."""
    cache = PrefixCache(network, prompts, partial(_read_prefix, network))
    for batch in _batches(prompts, network.token_budget):
        yield _forward(network, batch, cache.prefixes_of(batch))


def _batches(prompts: Sequence[Encoded], budget: int) -> Iterator[list[Encoded]]:
    """Batches of prompts that begin alike, each making a tree of about `budget` nodes."""
    batch: list[Encoded] = []
    previous: Tokens = ()
    used = 0
    for prompt in sorted(prompts, key=lambda prompt: prompt.context):
        size = len(prompt.context) + sum(len(row) - len(prompt.context) for row in _decoder_rows(prompt))
        shared = shared_length([previous, prompt.context])
        # A new batch may compute the shared tokens again, so a long shared prefix stretches the budget.
        if batch and used + size - shared > max(budget, 4 * shared):
            yield batch
            batch, used, shared = [], 0, 0
        batch.append(prompt)
        used, previous = used + size - shared, prompt.context
    if batch:
        yield batch


def _read_prefix(network: Network, prefix: Tokens) -> KeysAndValues:
    computed: KeysAndValues = {}
    _forward(network, [Encoded((), prefix, (prefix[-1:],), None)], {}, record=computed)
    return computed


def _forward(
    network: Network,
    batch: list[Encoded],
    cached: Mapping[Tokens, KeysAndValues],
    *,
    record: KeysAndValues | None = None,
) -> Scored:
    """One pass over the nodes of a batch's tree that no cached prefix holds.

    Args:
        record: Is filled with those nodes' keys and values.
    """
    tree = Tree(batch)
    targets = [target for prompt in batch for target in tree.targets(prompt)]
    paths = {prompt.prefix: tree.path(prompt) for prompt in batch}
    # Where each node's keys and values lie, with the cached prefixes and then the new nodes end to end.
    slots, stored = np.full(len(tree), -1), 0
    for prefix in cached:
        slots[paths[prefix][: len(prefix)]] = range(stored, stored + len(prefix))
        stored += len(prefix)
    # One prompt may lie inside another's prefix, whose keys and values give neither scores nor states.
    slots[[target.state for target in targets]] = -1
    probed = [prompt for prompt in batch if prompt.question]
    for prompt in probed:
        slots[tree.path(prompt)[prompt.question.start :]] = -1
    new = np.flatnonzero(slots < 0)
    slots[new] = range(stored, stored + len(new))
    queries, keys, visible = _blocks(tree, new)
    distances = tree.positions[queries][:, :, None] - tree.positions[keys][:, None, :]
    inputs = {
        "position_ids": network.tensor(tree.positions[queries]),
        "attention_mask": _masks(network, visible, distances),
        "cache": _TreeCache(list(cached.values()), len(new), network.tensor(slots[keys]), record),
    }
    output = OutputLayer(network, [Target(slots[target.state] - stored, target.token) for target in targets])
    with network.reading(tree.tokens[queries]) as ids:
        logprobs, layers = output.score_pass(partial(network.model, input_ids=ids, **inputs, use_cache=True))
    places = [decoder_places(prompt, (slots[tree.path(prompt)] - stored).tolist()) for prompt in probed]
    return Scored(batch, logprobs, [pooled(layers, places)] if probed else [])


def _blocks(
    tree: Tree, nodes: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """Cut ascending nodes into even blocks. In depth-first order, a block sees few other nodes.

    Returns:
        Padded: the (blocks, width) nodes, the (blocks, keys) nodes that they see, and which sees which.
    """
    # Each block gets a copy of the keys before it, so deep trees need large blocks.
    count = math.ceil(len(nodes) / max(_BLOCK, int(tree.positions.max()) // 4))
    # Round sizes, for the reason given at `rounded`.
    width = 4 * math.ceil(len(nodes) / count / 4)
    queries = np.pad(nodes, (0, -len(nodes) % width), mode="edge").reshape(-1, width)
    seen = [np.flatnonzero(tree.ends[: block[-1] + 1] > block[0]) for block in queries]
    keys = np.zeros((len(queries), len(rounded(max(seen, key=len)))), np.int64)
    visible = np.zeros((*queries.shape, keys.shape[1]), np.bool_)
    for row, needed in enumerate(seen):
        keys[row, : len(needed)] = needed
        visible[row, :, : len(needed)] = tree.sees(queries[row], needed)
    return queries, keys, visible


def _masks(
    network: Network, visible: NDArray[np.bool_], distances: NDArray[np.int64]
) -> Tensor | dict[str, Tensor]:
    config, dtype = network.model.config.get_text_config(), network.model.dtype
    window = getattr(config, "sliding_window", None)
    full, sliding = (
        network.tensor(~mask[:, None]).to(dtype) * torch.finfo(dtype).min
        for mask in (visible, visible & (distances < window) if window else visible)
    )
    if config._attn_implementation == "sdpa":
        full, sliding = by_products(full), by_products(sliding)
    by_type = {"full_attention": full, "sliding_attention": sliding}
    return by_type if getattr(config, "layer_types", None) else sliding


class _TreeCache(DynamicCache):
    """Hands each block the keys and values of its ancestors, from cached prefixes and from other blocks.

    Args:
        count: How many nodes are new. The rest of the last block is padding.
        slots: (blocks, keys) indices into the cached nodes followed by the new ones.
    """

    def __init__(
        self, cached: list[KeysAndValues], count: int, slots: Tensor, record: KeysAndValues | None
    ) -> None:
        super().__init__()
        self._cached, self._count, self._slots, self._record = cached, count, slots, record

    def update(self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any) -> tuple[Tensor, ...]:
        new = tuple(states.transpose(1, 2).flatten(0, 1)[: self._count] for states in (keys, values))
        if self._record is not None:
            self._record[layer_idx] = new
        parts = zip(*(prefix[layer_idx] for prefix in self._cached), new, strict=True)
        return tuple(self._by_block(torch.cat(part)) for part in parts)

    def _by_block(self, states: Tensor) -> Tensor:
        """From (nodes, heads, width) to (blocks, heads, keys, width), eight times as fast as by indexing."""
        _, heads, width = states.shape
        rows = (
            self._slots.to(states.device)[:, None] * heads
            + torch.arange(heads, device=states.device)[:, None]
        )
        return states.flatten(0, 1).index_select(0, rows.flatten()).view(*rows.shape, width)
