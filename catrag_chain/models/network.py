"""Running a transformers model on batches of marked tokens, leaving it as it was."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import nn
from transformers import PreTrainedModel

from catrag_chain.models.encoding import Tokens
from catrag_chain.projection.hook import projecting
from catrag_chain.projection.pretrained import evaluating, input_device, model_lock
from catrag_chain.projection.projector import Projection
from catrag_chain.projection.residual import Visitor

T = TypeVar("T")

# A CPU is fastest while a batch's activations stay in its cache; a GPU needs more to be kept busy.
_CPU_TOKENS = 1024
_GPU_TOKENS = 16384
_ROUND = 16
_STOCK_MODULES = ("torch.nn.modules.", "transformers.models.", "transformers.activations")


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


def rounded(values: ArrayLike) -> NDArray[np.int64]:
    """Repeat the last value up to a round length.

    On a CPU, oneDNN compiles and keeps a kernel for every shape it meets: most of a gigabyte if
    batches come in all lengths.
    """
    values = np.asarray(values)
    return values if len(values) < _ROUND else np.pad(values, (0, -len(values) % _ROUND), mode="edge")


def padded(rows: Sequence[Tokens], *, left: bool = False) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Rows as a matrix, and a matrix that is 1 at real tokens.

    The filler is each row's own first token: no pad token is needed, and a repetition penalty sees
    nothing new.
    """
    width = max(map(len, rows))
    tokens, real = np.empty((len(rows), width), np.int64), np.zeros((len(rows), width), np.int64)
    for index, row in enumerate(rows):
        place = slice(width - len(row), width) if left else slice(len(row))
        tokens[index] = row[0]
        tokens[index, place], real[index, place] = row, 1
    return tokens, real


class Network:
    """A model and its projection for the length of one call.

    Attributes:
        model: Without peft's or `torch.compile`'s wrapper. Adapters live inside it and still apply.
        probed: The decoder's layers, counted from 1, whose states are returned beside each score.
        token_budget: How many tokens one forward pass should read.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        projection: Projection | None,
        *,
        states: bool = False,
        token_budget: int | None = None,
    ) -> None:
        self.model = model = model.get_input_embeddings.__self__
        self.is_seq2seq: bool = model.config.is_encoder_decoder
        self.device = input_device(model)
        self.projection = projection
        self.probed = _middle_layers(model) if states else []
        self.token_budget = token_budget or (_CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS)
        self._accepted = inspect.signature(model.forward).parameters
        with model_lock(model):
            self._training = any(module.training for module in model.modules())

    @property
    def precision(self) -> torch.dtype:
        """What the model computes in."""
        kind = self.device.type
        return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else self.model.dtype

    @cached_property
    def state(self) -> int:
        """A hash of what decides how the model computes, but for the values of its weights."""
        with model_lock(self.model):
            config = self.model.config
            modules = [
                (type(each), *_hooks(each), id(vars(each).get("forward"))) for each in self.model.modules()
            ]
            settings = repr(config.to_dict()), config._attn_implementation, self.model.dtype, self.precision
            return hash((*modules, *settings, self.device, self.projection and not self.projection.layers))

    @cached_property
    def is_unmodified(self) -> bool:
        """Whether the model is just its weights, with no adapter, hook, quantisation or offloading."""
        with model_lock(self.model):
            return all(map(_is_stock, self.model.modules()))

    @cached_property
    def is_hooked(self) -> bool:
        """Whether a forward hook runs with any module, or the output layer's `forward` was replaced."""
        with model_lock(self.model):
            output = self.model.get_output_embeddings()
            # accelerate replaces it only to move tensors between devices.
            replaced = "forward" in vars(output) and not hasattr(output, "_hf_hook")
            return replaced or any(map(_hooks, self.model.modules()))

    def tensor(self, values: ArrayLike) -> torch.Tensor:
        """Send values to the model's device without waiting for it."""
        return torch.as_tensor(values).to(self.device, non_blocking=self.device.type == "cuda")

    def accepted(self, **arguments: Any) -> dict[str, Any]:
        """Those of the arguments that the model's forward pass declares."""
        return {name: value for name, value in arguments.items() if name in self._accepted}

    @contextmanager
    def reading(self, tokens: ArrayLike) -> Iterator[torch.Tensor]:
        """Yield the tokens' ids. Inside the block, the model projects the marked ones."""
        with self.reading_by_layer(tokens) as (ids, _):
            yield ids

    @contextmanager
    def reading_by_layer(self, tokens: ArrayLike) -> Iterator[tuple[torch.Tensor, Visitor]]:
        """The same, with the edit that a pass must make after each layer that it computes without calling."""
        tokens = np.asarray(tokens)
        edit: Visitor = lambda _index, states: states  # noqa: E731
        marked = tokens < 0
        with model_lock(self.model), torch.inference_mode(), ExitStack() as stack:
            # Dropout would make every score random. Looking for it at each generated token is slow.
            if self._training:
                stack.enter_context(evaluating(self.model))
            if self.projection is not None and marked.any():
                chosen = self.tensor(marked)
                edit = stack.enter_context(projecting(self.model, self.projection, where=lambda ids: chosen))
            yield self.tensor(np.where(marked, ~tokens, tokens)), edit

    def encode(self, sources: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """A seq2seq encoder's (rows, length, width) output, and its (rows, length) mask."""
        tokens, real = padded(sources)
        mask = self.tensor(real)
        with self.reading(tokens) as ids:
            return self.model.get_encoder()(input_ids=ids, attention_mask=mask)[0], mask


def _middle_layers(model: PreTrainedModel) -> list[int]:
    """Later layers are given over to the next word, and tell less of whether a question can be answered."""
    config = model.config.get_text_config(decoder=True)
    depth = getattr(config, "num_decoder_layers", None) or config.num_hidden_layers
    return sorted({max(1, round(depth * sixths / 6)) for sixths in (1, 2, 3, 4)})


def _hooks(module: nn.Module) -> list[int]:
    """The ids of the forward hooks that run with a module, be they its own or every module's."""
    every = nn.modules.module
    found = (
        every._global_forward_pre_hooks,
        every._global_forward_hooks,
        module._forward_pre_hooks,
        module._forward_hooks,
    )
    return [
        id_
        for kind in found
        for id_, hook in kind.items()
        # transformers leaves hooks behind once it has been asked for attention weights.
        if not getattr(hook, "__module__", "").startswith("transformers.")
    ]


def _is_stock(module: nn.Module) -> bool:
    return (
        type(module).__module__.startswith(_STOCK_MODULES)
        and "forward" not in vars(module)
        and (not isinstance(module, nn.Linear) or type(module.weight) is nn.Parameter)
        and not _hooks(module)
    )
