"""Cutting work into batches by a budget of tokens."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")

# A CPU is fastest while a batch's activations stay in its cache; a GPU needs more to be kept busy.
_CPU_TOKENS = 1024
_GPU_TOKENS = 16384
_ROUND = 16


def token_budget(device: torch.device) -> int:
    """How many tokens one forward pass should read."""
    return _CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS


def batches(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Group items of similar size, so that each group padded to its largest fits the budget."""
    batch: list[T] = []
    for item in sorted(items, key=size):
        if batch and (len(batch) + 1) * size(item) > budget:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def packed(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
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


def rounded(values: ArrayLike) -> NDArray[np.int64]:
    """Repeat the last value up to a round length.

    On a CPU, oneDNN compiles and keeps a kernel for every shape it meets: most of a gigabyte if
    batches come in all lengths.
    """
    values = np.asarray(values)
    return values if len(values) < _ROUND else np.pad(values, (0, -len(values) % _ROUND), mode="edge")
