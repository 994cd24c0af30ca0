"""Masked attention by plain matrix products, where those are faster than torch's fused kernel.

On a CPU that has bfloat16 instructions but no AMX, such as AMD's, the fused kernel does not use them and
takes a quarter of a pass. The products go through oneDNN, which does, and take half as long.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def by_products(mask: Tensor) -> Tensor:
    """An additive (rows, 1, queries, keys) mask for `sdpa` that takes the faster way.

    The mask carries the choice because a model's own setting would hold for every thread.
    """
    return mask.as_subclass(_Mask) if mask.is_cpu and mask.dtype == torch.bfloat16 and _pays() else mask


def _pays() -> bool:
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("avx512_bf16") and not cpu.get("amx_bf16"))


class _Mask(Tensor):
    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], _types: Iterable[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        with torch._C.DisableTorchFunctionSubclass():
            return (_attend if func is functional.scaled_dot_product_attention else func)(
                *args, **kwargs or {}
            )


def _attend(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor, *, scale: float | None = None, **_: Any
) -> Tensor:
    """A row at a time, which keeps its scores in the cache. Heads that share keys count as more queries."""
    groups, width = key.shape[1], query.shape[-1]
    mixed = []
    for q, k, v, mask in zip(query, key, value, attn_mask, strict=True):
        scores = (q.reshape(groups, -1, width) @ k.mT).view(*q.shape[:2], -1)
        weights = torch.add(mask, scores, alpha=scale or width**-0.5, out=scores).softmax(-1)
        mixed.append((weights.view(groups, -1, k.shape[1]) @ v).view(*q.shape[:2], -1))
    return torch.stack(mixed)
