"""Telling one model's weights from another's."""

import hashlib
from typing import Any

import torch

from catrag_chain.core.errors import InputError

# The config attribute that marks a checkpoint whose embeddings are already projected.
BAKED_KEY = "catrag_projection"

_SAMPLES_PER_TENSOR = 64


def model_name(model: Any) -> str:
    """The id or folder that a model was loaded from, or its kind if it was built in memory."""
    return model.config.name_or_path or model.config.model_type


def is_baked(model: Any) -> bool:
    """Whether `catrag export` wrote this model's checkpoint."""
    return bool(getattr(model.config, BAKED_KEY, None))


def check_unbaked(model: Any) -> None:
    """Refuse a model that is projected already."""
    if is_baked(model):
        raise InputError(f"{model_name(model)} has a projection baked in, so it cannot be projected again.")


def model_fingerprint(model: Any) -> str:
    """Hash every parameter's shape and a sample of its values, rounded to bfloat16.

    Fine-tuning changes it. The device, and loading in float32 or bfloat16, do not.
    """
    summary = hashlib.sha256()
    for parameter in model.parameters():
        summary.update(str(tuple(parameter.shape)).encode())
        # An offloaded parameter has no values to read, so the model's name stands in for them.
        summary.update(model_name(model).encode() if parameter.is_meta else _sample(parameter))
    return summary.hexdigest()[:16]


def _sample(parameter: torch.Tensor) -> bytes:
    values = parameter.detach().flatten()
    # An odd stride walks across a matrix's columns instead of down one.
    stride = (len(values) // _SAMPLES_PER_TENSOR) | 1
    return values[::stride].to("cpu", torch.bfloat16).float().numpy().tobytes()
