"""Scoring T5 directly on its weights.

Three things make this faster than the model's own forward pass: prompts are laid end to end with no
padding, a prompt's candidates form one small tree in the decoder, and cross-attention never computes
keys or values for the prompt's tokens.

States between layers stay in float32 whatever the weights' precision, which removes most of bfloat16's
error for next to no time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation

from catrag_chain.models.encoding import Encoded, Tokens
from catrag_chain.models.network import Network, rounded
from catrag_chain.models.output_layer import OutputLayer, Scored
from catrag_chain.models.prefix_tree import Tree
from catrag_chain.models.states import decoder_places, encoder_places, pooled

# The decoder reads so few tokens that its time goes into fetching weights. It runs less often.
_ENCODER_PASSES = 2
_LARGEST_TREE = 512

T = TypeVar("T")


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


def takes(network: Network, prompt: Encoded) -> bool:
    """Whether the model is a T5 with nothing that reading its weights would bypass, and the tree is small."""
    return (
        network.model.config.model_type == "t5"
        and network.is_unmodified
        # transformers clamps states that overflow float16, which only some inputs make them do.
        and network.precision != torch.float16
        and len(prompt.context) + sum(map(len, prompt.candidates)) <= _LARGEST_TREE
    )


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[Scored]:
    """Score the prompts, batch by batch."""
    jobs = sorted(_jobs(prompts), key=lambda job: (len(job.source), len(job.tree)))
    budget = network.token_budget
    for batch in _packed(jobs, lambda job: len(job.source) + len(job.tree), _ENCODER_PASSES * budget):
        sources = _packed([job.source for job in batch], len, budget)
        encoded = torch.cat([_encode(network, part) for part in sources])
        yield _decode(network, batch, encoded)


def _jobs(prompts: Sequence[Encoded]) -> Iterator[_Job]:
    by_source = defaultdict(list)
    for prompt in prompts:
        by_source[prompt.source].append(prompt)
    for source, alike in by_source.items():
        for part in _packed(alike, lambda prompt: len(Tree([prompt])), _LARGEST_TREE):
            yield _Job(source, part, Tree(part))


def _packed(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Group items in their given order, so that each group's sizes add up to at most the budget."""
    batch: list[T] = []
    used = 0
    for item in items:
        needed = size(item)
        if batch and used + needed > budget:
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += needed
    if batch:
        yield batch


def _encode(network: Network, sources: list[Tokens]) -> Tensor:
    """(tokens, width) states for sources sorted by length."""
    stack = network.model.encoder
    with network.reading_by_layer(rounded(list(chain(*sources)))) as (ids, edit):
        bias = _position_bias(stack, len(sources[-1]))
        runs = [
            _Run(len(list(run)), length, bias[None, :, :length, :length].contiguous())
            for length, run in groupby(sources, len)
        ]
        states = stack.embed_tokens(ids).float()
        for index, block in enumerate(stack.block):
            states += _self_attention(block.layer[0], states, runs)
            states += _feed_forward(block.layer[1], states)
            states = edit(index, states)
        return _norm(stack.final_layer_norm, states[: sum(map(len, sources))])


def _decode(network: Network, jobs: list[_Job], encoded: Tensor) -> Scored:
    stack, config = network.model.decoder, network.model.config
    offsets = accumulate((len(job.tree) for job in jobs), initial=0)
    placed = [
        (job.tree, prompt, at) for job, at in zip(jobs, offsets, strict=False) for prompt in job.prompts
    ]
    output = OutputLayer(
        network, [target for tree, prompt, at in placed for target in tree.targets(prompt, offset=at)]
    )
    groups = [list(group) for _, group in groupby(jobs, lambda job: (len(job.source), len(job.tree)))]
    sources = _split(encoded, [(len(group), len(group[0].source)) for group in groups])
    with network.reading(rounded(np.concatenate([job.tree.tokens for job in jobs]))) as ids:
        bias = _position_bias(stack, max(len(job.tree) for job in jobs))
        runs = [_tree_run(network, [job.tree for job in group], bias) for group in groups]
        states, probed = stack.embed_tokens(ids).float(), []
        for number, block in enumerate(stack.block, 1):
            states += _self_attention(block.layer[0], states, runs)
            states += _cross_attention(block.layer[1], states, runs, sources)
            states += _feed_forward(block.layer[2], states)
            if number in network.probed:
                probed.append(states.clone())
        hidden = _norm(stack.final_layer_norm, states[output.states], dtype=torch.float32)
        logprobs = output.score(hidden * config.d_model**-0.5 if config.scale_decoder_outputs else hidden)
    prompts = [prompt for _, prompt, _ in placed]
    if not probed:
        return Scored(prompts, logprobs, [])
    replies = [decoder_places(p, [at + node for node in tree.path(p)]) for tree, p, at in placed]
    firsts = accumulate((len(job.source) for job in jobs), initial=0)
    texts = [encoder_places(p, first) for job, first in zip(jobs, firsts, strict=False) for p in job.prompts]
    return Scored(prompts, logprobs, [pooled(probed, replies), pooled([encoded], texts)])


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
    # On a CPU, bfloat16 is barely faster here, and would keep a kernel in memory for every length.
    dtype = torch.float32 if query.is_cpu else value.dtype
    q, k, v = (states.transpose(1, 2).to(dtype) for states in (query, key, value))
    mixed = functional.scaled_dot_product_attention(
        q, k, v, None if bias is None else bias.to(dtype), scale=1.0
    )
    return mixed.to(value.dtype).transpose(1, 2).flatten(0, 1)


def _self_attention(layer: Any, states: Tensor, runs: list[_Run]) -> Tensor:
    attention, normed = layer.SelfAttention, _norm(layer.layer_norm, states)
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
    queries = attention.q(_norm(layer.layer_norm, states)).unflatten(1, (attention.n_heads, -1))
    wide = (queries.transpose(0, 1) @ to_key).transpose(0, 1).flatten(0, 1)
    # Every head now reads the same source states, so heads are just more queries.
    parts = _split(wide[:, None], [(run.rows, run.length * attention.n_heads) for run in runs])
    mixed = [
        _attend(part, source[:, :, None], source[:, :, None], None)
        for part, source in zip(parts, sources, strict=True)
    ]
    by_head = _join(mixed, len(wide)).view(len(states), attention.n_heads, -1).transpose(0, 1)
    return attention.o((by_head @ to_value.mT).transpose(0, 1).flatten(1))


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    dense, normed = layer.DenseReluDense, _norm(layer.layer_norm, states)
    if not hasattr(dense, "wi_0"):
        return dense(normed)
    # transformers spells this one out in eight steps.
    act = partial(functional.gelu, approximate="tanh") if type(dense.act) is NewGELUActivation else dense.act
    gate = act(dense.wi_0(normed))
    return dense.wo(gate.mul_(dense.wi_1(normed)).to(dense.wo.weight.dtype))


def _norm(layer: nn.Module, states: Tensor, *, dtype: torch.dtype | None = None) -> Tensor:
    """A root-mean-square norm of float32 states, by default in the weights' precision."""
    scale = torch.linalg.vector_norm(states, dim=-1, keepdim=True).square_().div_(states.shape[-1])
    scaled = states * scale.add_(layer.variance_epsilon).rsqrt_()
    return scaled.mul_(layer.weight.float()).to(dtype or layer.weight.dtype)
