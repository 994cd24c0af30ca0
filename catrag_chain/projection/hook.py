"""Applying a projection to a running model, without editing its weights.

The paper replaces the embedding table. That would also change a tied output layer, and every other user
of the model, so this hooks the table's output, or the layers'.
"""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import PreTrainedModel

from catrag_chain.core.errors import CatRAGError, InputError
from catrag_chain.projection.edits import ARRAYS
from catrag_chain.projection.pretrained import embedding_sites, model_lock, model_name
from catrag_chain.projection.projector import Projection
from catrag_chain.projection.residual import Visitor, layers_of, visiting

TokenFilter = Callable[[Tensor], Tensor]

_TENSORS: WeakKeyDictionary[Projection, dict[tuple[str, torch.device], Tensor]] = WeakKeyDictionary()


class ProjectionBypassedError(CatRAGError, RuntimeError):
    """A model ran without passing the projection's hooks, so nothing was projected."""


def _tensor(projection: Projection, name: str, device: torch.device) -> Tensor:
    """One of a projection's arrays, copied to a device once."""
    tensors = _TENSORS.setdefault(projection, {})
    if (name, device) not in tensors:
        array: NDArray[Any] = getattr(projection.layers if name in ARRAYS else projection, name)
        # A tensor made in inference mode could not later take part in a pass that records gradients.
        with torch.inference_mode(False):
            tensors[name, device] = torch.tensor(array, device=device)
    return tensors[name, device]


def _check_width(width: int, vectors: Tensor) -> None:
    if vectors.shape[-1] != width:
        raise InputError(
            f"The projection has width {width} and the model's states have width {vectors.shape[-1]}. "
            "Fit one for this model with fit_projection."
        )


def project_tensor(projection: Projection, vectors: Tensor) -> Tensor:
    """Project (..., width) embeddings on their own device, in float32, and cast them back."""
    _check_width(projection.width, vectors)
    basis, exact = _tensor(projection, "basis", vectors.device), vectors.float()
    return (exact - (exact @ basis) @ basis.T).to(vectors.dtype)


def edit_states(states: Tensor, chosen: Tensor, *arrays: Tensor) -> Tensor:
    """One layer's part of each of the edits' `ARRAYS`, for the chosen tokens of (..., width) states."""
    readers, writers, midpoints, tolerances, largest = arrays
    _check_width(readers.shape[-1], states)
    # Autocast would round the readings, which are small differences of large numbers.
    with torch.autocast(states.device.type, enabled=False):
        exact = states.float()
        chosen = chosen.to(states.device) & (torch.linalg.vector_norm(exact, dim=-1) <= largest)
        readings = torch.where(chosen.unsqueeze(-1), exact @ readers.T - midpoints, 0)
        squares = readings.square() + torch.finfo(exact.dtype).tiny
        return (exact - readings * (squares / (squares + tolerances.square())) @ writers).to(states.dtype)


class _Projector:
    """The hooks of one `projecting` block.

    Attributes:
        waiting: The places that have not been reached yet: the look-up, or the layers by their index.
    """

    def __init__(self, projection: Projection, where: TokenFilter | None) -> None:
        self._projection, self._where, self._owner = projection, where, threading.get_ident()
        self._indices = projection.layers.indices if projection.layers else range(0)
        self._chosen: Tensor | None = None
        self.waiting = set(self._indices) if projection.layers else {-1}

    def look_up(self, _module: torch.nn.Module, args: tuple[Any, ...], output: Tensor) -> Tensor | None:
        if threading.get_ident() != self._owner:
            return None
        ids, where = args[0], self._where
        if self._projection.layers:
            # A pass over a single token is a step of generation.
            whole = None if ids.shape[-1] == 1 else torch.ones_like(ids, dtype=torch.bool)
            self._chosen = where(ids) if where else whole
            return None
        self.waiting.clear()
        projected = project_tensor(self._projection, output)
        return (
            torch.where(where(ids).to(output.device).unsqueeze(-1), projected, output) if where else projected
        )

    def after_layer(self, index: int, states: Tensor) -> Tensor:
        if self._chosen is None or index not in self._indices:
            return states
        self.waiting.discard(index)
        parts = (_tensor(self._projection, name, states.device)[index - self._indices[0]] for name in ARRAYS)
        edited = edit_states(states, self._chosen, *parts)
        if index == self._indices[-1]:
            self._chosen = None
        return edited


@contextmanager
def projecting(
    model: PreTrainedModel, projection: Projection, *, where: TokenFilter | None = None
) -> Iterator[Visitor]:
    """Project this thread's calls to the model.

    An every-layer projection edits the prompt: not what `generate` adds to it, nor a seq2seq decoder. An
    input-only one projects every token that is looked up (Eq. 9).

    The block holds `model_lock(model)`. Enter it in the thread that runs the model, and never await
    or yield inside it.

    Args:
        model: A causal or seq2seq transformers model.
        projection: Fitted on this model, which `Projection.check` verifies.
        where: Given token ids, returns a boolean tensor of the same shape that is true for the tokens
            to project.

    Yields:
        The layers' edit, for a pass that computes a layer without calling it.

    Raises:
        ProjectionBypassedError: The block ended and a hook was never reached, as with `inputs_embeds`.
    """
    _check_reachable(model)
    projector, sites, edits = _Projector(projection, where), embedding_sites(model), projection.layers
    if edits and edits.indices.stop > len(layers_of(model)):
        raise InputError(f"The projection has more layers than {model_name(model)}. Fit one for this model.")
    with model_lock(model), ExitStack() as hooks:
        for site in sites[:1] if edits else sites:
            hooks.enter_context(site.register_forward_hook(projector.look_up))
        if edits:
            hooks.enter_context(visiting(model, projector.after_layer, edits.indices))
        yield projector.after_layer
    if projector.waiting:
        raise ProjectionBypassedError(
            "The projection never ran. Call an uncompiled model with input_ids, in the thread that "
            "entered the block."
        )


def _check_reachable(model: PreTrainedModel) -> None:
    if any(adapter.is_prompt_learning for adapter in getattr(model, "peft_config", {}).values()):
        raise InputError(
            f"{model_name(model)} has a prompt-learning adapter, whose virtual tokens cannot be "
            "projected. Use a LoRA adapter, or none."
        )
    if getattr(model.config.get_text_config(), "hidden_size_per_layer_input", None):
        warnings.warn(
            f"{model_name(model)} also has per-layer token embeddings, which are not projected.", stacklevel=4
        )
