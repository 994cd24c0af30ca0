"""Log-probabilities from the output layer, at float32 precision and only where they are wanted."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from catrag_chain.core.errors import CatRAGError
from catrag_chain.models.network import Network, rounded

# These hold nearly all the probability, so they decide the normaliser.
_LEADING = 16


class Target(NamedTuple):
    """A token id to score, and the index of the state before it among a batch's flattened states."""

    state: int
    token: int


class OutputLayer:
    """Scores a batch's targets.

    Where the network probes some layers, each target gets a row: its log-probability, then those states.
    """

    def __init__(self, network: Network, targets: Sequence[Target]) -> None:
        states, tokens = np.array(targets).T
        distinct, rows = np.unique(states, return_inverse=True)
        self.states = network.tensor(rounded(distinct))
        self._rows, self._tokens = network.tensor(rows), network.tensor(tokens)
        self._is_hooked, self._layer = network.is_hooked, network.model.get_output_embeddings()
        self._probed, self._is_seq2seq = network.probed, network.is_seq2seq

    def score(self, hidden: Tensor, probed: Sequence[Tensor] = ()) -> Tensor:
        """One log-probability per target, from the final and the probed states, all (len(states), width)."""
        logits = self._sharpen(hidden, self._layer(hidden.to(self._layer.weight.dtype)))
        return self._results(logits, probed)

    def score_pass(self, forward: Callable[..., Any]) -> Tensor:
        """The same from a model's own forward pass, which may rescale or cap the logits."""
        if self._probed:
            forward = partial(forward, output_hidden_states=self._probed)
        if self._is_hooked:
            # A hook may read or edit the logits, and expects them for every position.
            output = forward()
            return self._results(self._wanted(output.logits), self._probed_in(output))
        owner, selected = threading.get_ident(), False

        def select(_layer: nn.Module, args: tuple[Tensor, ...]) -> Tensor | None:
            nonlocal selected
            if threading.get_ident() != owner:
                return None
            selected = True
            return self._wanted(args[0])[None]

        def sharpen(_layer: nn.Module, args: tuple[Tensor, ...], logits: Tensor) -> Tensor | None:
            return self._sharpen(args[0][0], logits[0])[None] if threading.get_ident() == owner else None

        with self._layer.register_forward_pre_hook(select), self._layer.register_forward_hook(sharpen):
            output = forward()
        if not selected:
            raise CatRAGError("The model's output layer was bypassed. Use a model that is not compiled.")
        return self._results(output.logits[0], self._probed_in(output))

    def _wanted(self, states: Tensor) -> Tensor:
        """Of a model that keeps several states a token, such as Gemma 3n, these are the first."""
        return states.flatten(0, -2)[self.states.to(states.device)]

    def _probed_in(self, output: Any) -> list[Tensor]:
        name = "decoder_hidden_states" if self._is_seq2seq else "hidden_states"
        return [self._wanted(output[name][layer]) for layer in self._probed]

    def _results(self, logits: Tensor, probed: Sequence[Tensor]) -> Tensor:
        device = self._rows.device
        logprobs = logits.float().log_softmax(-1).to(device)[self._rows, self._tokens]
        scaled = [
            functional.rms_norm(each.float(), each.shape[-1:]).to(device)[self._rows] for each in probed
        ]
        return torch.cat([logprobs[:, None], *scaled], dim=1) if probed else logprobs

    def _sharpen(self, hidden: Tensor, logits: Tensor) -> Tensor:
        """Recompute the logits that matter in float32: near 20, bfloat16 moves in steps of 0.125."""
        layer = self._layer
        if logits.dtype == torch.float32 or type(layer) is not nn.Linear or layer.weight.is_meta:
            return logits
        logits = logits.float()
        leading = logits.topk(_LEADING).indices
        every_row = torch.arange(len(logits), device=logits.device).repeat_interleave(_LEADING)
        rows = torch.cat([every_row, self._rows.to(logits.device)])
        tokens = torch.cat([leading.flatten(), self._tokens.to(logits.device)])
        exact = torch.linalg.vecdot(hidden.float()[rows], layer.weight[tokens].float())
        logits[rows, tokens] = exact if layer.bias is None else exact + layer.bias[tokens]
        return logits
