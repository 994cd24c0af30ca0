"""A model whose modules can be replaced without touching the original or doubling its memory."""

import copy
from typing import Any

import torch

from catrag_chain.core.errors import InputError
from catrag_chain.projection.hook import model_lock
from catrag_chain.projection.identity import model_name


def sharing_copy(model: Any) -> Any:
    """Copy the modules and the config. Its parameters are frozen views: never change one in place."""
    _check_plain(model)
    with model_lock(model):
        views = {id(p): torch.nn.Parameter(p.detach(), requires_grad=False) for p in model.parameters()}
        return copy.deepcopy(model, views).eval()


def _check_plain(model: Any) -> None:
    obstacles = {
        "has a peft adapter. Merge it first, with merge_and_unload()": getattr(model, "peft_config", None),
        "is quantised. Load it unquantised": getattr(model, "is_quantized", False),
        "is partly offloaded. Load it onto one device": any(p.is_meta for p in model.parameters()),
    }
    for problem, present in obstacles.items():
        if present:
            raise InputError(f"{model_name(model)} {problem}.")
