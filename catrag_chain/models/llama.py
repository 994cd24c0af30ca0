"""Scoring Llama (and SmolLM2, which is one) on a prefix tree, directly on its weights.

Unlike the model's own forward pass, this pads no prompt, copies no keys for grouped heads, and runs most
of the last layer only where a candidate's token is predicted.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from catrag_chain.models import causal
from catrag_chain.models.batching import rounded
from catrag_chain.models.encoding import Encoded
from catrag_chain.models.head import Head
from catrag_chain.models.layers import additive, attend, gated, is_unmodified, norm
from catrag_chain.models.network import Network
from catrag_chain.models.past import Past
from catrag_chain.models.starts import score_trees

Angles = tuple[Tensor, Tensor]

_BLOCK = 48

fits = causal.fits


def supports(network: Network) -> bool:
    """Whether the model is a plain Llama on a CPU. A GPU does better with fewer, larger steps."""
    return (
        network.model.config.model_type == "llama"
        and network.device.type == "cpu"
        and causal.supports(network)
        and is_unmodified(network)
    )


def score(network: Network, prompts: Sequence[Encoded]) -> Iterator[tuple[list[Encoded], Tensor]]:
    """Yield batches of prompts, each with the log-probability of every token of every candidate."""
    return score_trees(network, prompts, _score)


def _score(network: Network, past: Past) -> Tensor:
    tree, stack = past.tree, network.model.model
    head, fresh = Head(network, past.picks), rounded(past.fresh)
    group = stack.layers[0].self_attn.num_key_value_groups
    blocks = [
        (nodes, network.tensor(keys), additive(network.tensor(visible).repeat(group, 1), torch.float32))
        for nodes, keys, visible in tree.blocks(past.fresh, _BLOCK)
    ]
    with network.reading(tree.tokens[fresh]) as ids:
        states = stack.embed_tokens(ids).float()
        cos, sin = stack.rotary_emb(states, network.tensor(tree.positions[None]))
        angles = (cos[:, fresh], sin[:, fresh]), (cos, sin)
        for layer in stack.layers:
            mixed = _attention(layer.self_attn, norm(layer.input_layernorm, states), past, angles, blocks)
            if layer is stack.layers[-1]:
                states, mixed = states[head.states], mixed[head.states]
            states += layer.self_attn.o_proj(mixed)
            states += _feed_forward(layer.mlp, norm(layer.post_attention_layernorm, states))
        return head.score(norm(stack.norm, states, dtype=torch.float32))


def _attention(
    layer: Any,
    normed: Tensor,
    past: Past,
    angles: tuple[Angles, Angles],
    blocks: list[tuple[slice, Tensor, Tensor]],
) -> Tensor:
    """`angles` are the fresh nodes', and all the nodes'."""
    queries, keys, values = (
        linear(normed).unflatten(1, (-1, layer.head_dim))
        for linear in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    # Keys are kept as they are before rotation, which in bfloat16 is half the size.
    keys, values = past.complete(layer.layer_idx, keys, values)
    # Heads that share keys attend as one, with that many times the queries.
    grouped = (keys.shape[1], layer.num_key_value_groups)
    mixed = torch.zeros_like(queries).unflatten(1, grouped)
    queries, keys = _rotate(queries, *angles[0]).unflatten(1, grouped), _rotate(keys, *angles[1])
    for nodes, needed, mask in blocks:
        query = queries[nodes].permute(1, 2, 0, 3).flatten(1, 2)
        key, value = (states.index_select(0, needed).transpose(0, 1) for states in (keys, values))
        result = attend(query[None], key[None], value[None], mask, scale=layer.scaling)[0]
        mixed[nodes] = result.unflatten(1, (grouped[1], -1)).permute(2, 0, 1, 3)
    return mixed.flatten(1)


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary positions for (nodes, heads, width), in float32."""
    heads, half = heads.float(), heads.shape[-1] // 2
    turned, sin = heads * cos[0, :, None], sin[0, :, None, :half]
    turned[..., :half].addcmul_(heads[..., half:], sin, value=-1)
    turned[..., half:].addcmul_(heads[..., :half], sin)
    return turned


def _feed_forward(layer: Any, normed: Tensor) -> Tensor:
    return layer.down_proj(
        gated(layer.gate_proj, layer.up_proj, layer.act_fn, layer.config.hidden_act, normed)
    )
