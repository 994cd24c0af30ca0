"""Scoring T5 directly on its weights.

Three things make this faster than the model's own forward pass: prompts are laid end to end with no
padding, a prompt's candidates form one small tree in the decoder, and cross-attention never computes
keys or values for the prompt's tokens.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from catrag_chain.models.batching import packed, rounded, token_budget
from catrag_chain.models.encoding import Encoded, Tokens
from catrag_chain.models.head import Head
from catrag_chain.models.layers import attend, gated, is_unmodified, norm
from catrag_chain.models.network import Network
from catrag_chain.models.tree import Tree

# The decoder reads so few tokens that its time goes into fetching weights. It runs less often.
_ENCODER_PASSES = 8
_LARGEST_TREE = 512


class _Job(NamedTuple):
    """The prompts that have one source, and the tree of all their candidates."""

    source: Tokens
    prompts: list[Encoded]
    tree: Tree


class _Run(NamedTuple):
    """Neighbouring sequences of one length, which attend as a rectangle with no padding."""

    rows: int
    length: int
    bias: Tensor


def supports(network: Network) -> bool:
    """Whether the model is a plain T5 with gated feed-forward layers, as Flan-T5 is."""
    config = network.model.config
    return config.model_type == "t5" and config.is_gated_act and is_unmodified(network)


def fits(prompt: Encoded) -> bool:
    """Whether a prompt's candidates are small enough for a tree."""
    return len(prompt.context) + sum(map(len, prompt.candidates)) <= _LARGEST_TREE


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[tuple[list[Encoded], Tensor]]:
    """Yield batches of prompts, each with the log-probability of every token of every candidate."""
    jobs = sorted(_jobs(prompts), key=lambda job: (len(job.source), len(job.tree)))
    budget = token_budget(network.device)
    for batch in packed(jobs, lambda job: len(job.source) + len(job.tree), _ENCODER_PASSES * budget):
        sources = packed([job.source for job in batch], len, budget)
        encoded = torch.cat([_encode(network, part) for part in sources])
        yield [prompt for job in batch for prompt in job.prompts], _decode(network, batch, encoded)


def _jobs(prompts: Sequence[Encoded]) -> Iterator[_Job]:
    by_source = defaultdict(list)
    for prompt in prompts:
        by_source[prompt.source].append(prompt)
    for source, alike in by_source.items():
        for part in packed(alike, lambda prompt: len(Tree([prompt])), _LARGEST_TREE):
            yield _Job(source, part, Tree(part))


def _encode(network: Network, sources: list[Tokens]) -> Tensor:
    """(tokens, width) states for sources sorted by length."""
    stack = network.model.encoder
    with network.reading(rounded(list(chain(*sources)))) as ids:
        bias = _position_bias(stack, len(sources[-1]))
        runs = [
            _Run(len(list(run)), length, bias[None, :, :length, :length].contiguous())
            for length, run in groupby(sources, len)
        ]
        states = stack.embed_tokens(ids).float()
        for block in stack.block:
            states += _self_attention(block.layer[0], states, runs)
            states += _feed_forward(block.layer[1], states, stack.config)
        return norm(stack.final_layer_norm, states[: sum(map(len, sources))])


def _decode(network: Network, jobs: list[_Job], encoded: Tensor) -> Tensor:
    stack, config = network.model.decoder, network.model.config
    offsets = accumulate((len(job.tree) for job in jobs), initial=0)
    placed = [
        (job.tree, prompt, at) for job, at in zip(jobs, offsets, strict=False) for prompt in job.prompts
    ]
    head = Head(network, [pick for tree, prompt, at in placed for pick in tree.picks(prompt, offset=at)])
    groups = [list(group) for _, group in groupby(jobs, lambda job: (len(job.source), len(job.tree)))]
    sources = _split(encoded, [(len(group), len(group[0].source)) for group in groups])
    with network.reading(rounded(np.concatenate([job.tree.tokens for job in jobs]))) as ids:
        bias = _position_bias(stack, max(len(job.tree) for job in jobs))
        runs = [_tree_run(network, [job.tree for job in group], bias) for group in groups]
        states = stack.embed_tokens(ids).float()
        for block in stack.block:
            states += _self_attention(block.layer[0], states, runs)
            states += _cross_attention(block.layer[1], states, runs, sources)
            states += _feed_forward(block.layer[2], states, config)
        hidden = norm(stack.final_layer_norm, states[head.states], dtype=torch.float32)
        return head.score(hidden * config.d_model**-0.5 if config.scale_decoder_outputs else hidden)


def _position_bias(stack: Any, length: int) -> Tensor:
    """(heads, length, length), which the first layer holds for all."""
    return stack.block[0].layer[0].SelfAttention.compute_bias(length, length)[0].float()


def _tree_run(network: Network, trees: list[Tree], bias: Tensor) -> _Run:
    """Distances count along each candidate, not along the row in which they are packed."""
    nodes = np.arange(len(trees[0]))
    positions = network.tensor(np.stack([tree.positions for tree in trees]))
    visible = network.tensor(np.stack([tree.sees(nodes, nodes) for tree in trees]))
    along = bias[:, positions[:, :, None], positions[:, None, :]].transpose(0, 1)
    return _Run(len(trees), len(nodes), along.masked_fill(~visible[:, None], -torch.inf).contiguous())


def _split(states: Tensor, shapes: list[tuple[int, int]]) -> list[Tensor]:
    """Views of (tokens, ...) states as (rows, length, ...) rectangles, without the rounding at the end."""
    sizes = [rows * length for rows, length in shapes]
    parts = states[: sum(sizes)].split(sizes)
    return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


def _join(parts: list[Tensor], length: int) -> Tensor:
    """The parts end to end, with zeros up to `length`."""
    rounding = parts[0].new_zeros(length - sum(map(len, parts)), *parts[0].shape[1:])
    return torch.cat([*parts, rounding])


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """From (rows, length, heads, width) to (tokens, heads, width). T5 does not scale its scores."""
    mixed = attend(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias, scale=1.0)
    return mixed.transpose(1, 2).flatten(0, 1)


def _self_attention(layer: Any, states: Tensor, runs: list[_Run]) -> Tensor:
    attention, normed = layer.SelfAttention, norm(layer.layer_norm, states)
    shapes = [(run.rows, run.length) for run in runs]
    queries, keys, values = (
        _split(linear(normed).unflatten(1, (attention.n_heads, -1)), shapes)
        for linear in (attention.q, attention.k, attention.v)
    )
    mixed = [
        _attend(query, key, value, run.bias)
        for query, key, value, run in zip(queries, keys, values, runs, strict=True)
    ]
    return attention.o(_join(mixed, len(states)).flatten(1))


def _cross_attention(layer: Any, states: Tensor, runs: list[_Run], sources: list[Tensor]) -> Tensor:
    """Since q.(Kx) = (K'q).x, the few queries go through K and V in place of the many source tokens."""
    attention = layer.EncDecAttention
    to_key, to_value = (
        linear.weight.unflatten(0, (attention.n_heads, -1)) for linear in (attention.k, attention.v)
    )
    queries = attention.q(norm(layer.layer_norm, states)).unflatten(1, (attention.n_heads, -1))
    wide = (queries.transpose(0, 1) @ to_key).transpose(0, 1).flatten(0, 1)
    # Every head now reads the same source states, so heads are just more queries.
    parts = _split(wide[:, None], [(run.rows, run.length * attention.n_heads) for run in runs])
    mixed = [
        _attend(part, source[:, :, None], source[:, :, None], None)
        for part, source in zip(parts, sources, strict=True)
    ]
    by_head = _join(mixed, len(wide)).view(len(states), attention.n_heads, -1).transpose(0, 1)
    return attention.o((by_head @ to_value.mT).transpose(0, 1).flatten(1))


def _feed_forward(layer: Any, states: Tensor, config: Any) -> Tensor:
    dense = layer.DenseReluDense
    inner = gated(dense.wi_0, dense.wi_1, dense.act, config.dense_act_fn, norm(layer.layer_norm, states))
    return dense.wo(inner.to(dense.wo.weight.dtype))
