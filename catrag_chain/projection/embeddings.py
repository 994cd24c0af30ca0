"""Reading a model's input embeddings.

Vectors come from calling the module, never from its weight: Gemma scales them in `forward`, an adapter
adds to them, and an offloaded or quantised table has no readable weight.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


def embedding_sites(model: Any) -> list[Any]:
    """The modules that a forward pass looks tokens up in. T5's own `get_input_embeddings` is not one."""
    stacks = [model.get_encoder(), model.get_decoder()] if model.config.is_encoder_decoder else [model]
    return list(dict.fromkeys(stack.get_input_embeddings() for stack in stacks))


def input_device(model: Any) -> torch.device:
    """Where token ids go. An offloaded model reports `meta` and takes them on the CPU."""
    return torch.device("cpu") if model.device.type == "meta" else model.device


@torch.no_grad()
def embed_tokens(model: Any, ids: Sequence[int]) -> NDArray[np.float64]:
    """The (len(ids), width) vectors that the first layer receives for these tokens."""
    vectors = embedding_sites(model)[0](torch.tensor([list(ids)], device=input_device(model)))
    return vectors[0].to("cpu", torch.float64).numpy()


def embedding_width(model: Any) -> int:
    """The length of an input embedding."""
    return embed_tokens(model, [0]).shape[1]
