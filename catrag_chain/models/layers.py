"""Building blocks for running a known architecture directly on a model's own weights.

States between layers stay in float32 whatever the weights' precision, which removes most of
bfloat16's error for next to no time.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from catrag_chain.models.network import Network

# Names in a transformers config, and oneDNN's for the same function.
_FUSED = {"gelu_new": ("gelu", "tanh"), "silu": ("swish", "")}


def is_unmodified(network: Network) -> bool:
    """Whether the model is just its weights, with no adapter, hook, quantisation or offloading."""
    return network.model.dtype != torch.float16 and all(
        type(module).__module__.startswith(("torch.nn.", "transformers.models.", "transformers.activations"))
        and "forward" not in vars(module)
        and all(
            # transformers leaves hooks behind once it has been asked for attention weights.
            getattr(hook, "__module__", "").startswith("transformers.")
            for hook in (*module._forward_pre_hooks.values(), *module._forward_hooks.values())
        )
        for module in network.model.modules()
    )


def norm(layer: nn.Module, states: Tensor, *, dtype: torch.dtype | None = None) -> Tensor:
    """A root-mean-square norm of float32 states, by default in the weights' precision."""
    scale = torch.linalg.vector_norm(states, dim=-1, keepdim=True).square_().div_(states.shape[-1])
    scaled = states * scale.add_(layer.variance_epsilon).rsqrt_()
    return scaled.mul_(layer.weight.float()).to(dtype or layer.weight.dtype)


def gated(gate: nn.Linear, up: nn.Linear, activation: nn.Module, name: str, states: Tensor) -> Tensor:
    """The first half of a gated feed-forward layer."""
    if name in _FUSED and states.is_cpu and states.dtype == torch.bfloat16:
        function, variant = _FUSED[name]
        fused = torch.ops.mkldnn._linear_pointwise
        return fused(states, gate.weight, gate.bias, function, [], variant).mul_(up(states))
    return activation(gate(states)).mul_(up(states))


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, *, scale: float) -> Tensor:
    """Attention over (rows, length, heads, width) tensors, as (rows * length, heads, width)."""
    mixed = functional.scaled_dot_product_attention(
        query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias, scale=scale
    )
    return mixed.transpose(1, 2).flatten(0, 1)
