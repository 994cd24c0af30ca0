"""Log-probabilities from the output layer, at float32 precision and only where they are wanted."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from catrag_chain.core.errors import CatRAGError
from catrag_chain.models.encoding import Encoded
from catrag_chain.models.network import Network, rounded

# These hold nearly all the probability, so they decide the normaliser.
_LEADING = 16


class Target(NamedTuple):
    """A token id to score, and the index of the state before it among a batch's flattened states."""

    state: int
    token: int


class Scored(NamedTuple):
    """A batch of prompts, with the log-probability of every token of every candidate.

    Attributes:
        states: Pooled, from the decoder and then from any encoder. Empty unless the network probes.
    """

    prompts: list[Encoded]
    logprobs: Tensor
    states: list[Tensor]


class OutputLayer:
    """Scores a batch's targets."""

    def __init__(self, network: Network, targets: Sequence[Target]) -> None:
        states, tokens = np.array(targets).T
        distinct, rows = np.unique(states, return_inverse=True)
        self.states = network.tensor(rounded(distinct))
        self._rows, self._tokens = network.tensor(rows), network.tensor(tokens)
        self._is_hooked, self._layer = network.is_hooked, network.model.get_output_embeddings()
        self._probed, self._is_seq2seq = network.probed, network.is_seq2seq

    def score(self, hidden: Tensor) -> Tensor:
        """One log-probability per target, from the (len(states), width) final states."""
        return self._logprobs(self._sharpen(hidden, self._layer(hidden.to(self._layer.weight.dtype))))

    def score_pass(self, forward: Callable[..., Any]) -> tuple[Tensor, list[Tensor]]:
        """The same from a model's own forward pass, which may rescale or cap the logits.

        Returns:
            The log-probabilities, and the (tokens, width) states of each layer that the network probes.
        """
        if self._probed:
            forward = partial(forward, output_hidden_states=self._probed)
        if self._is_hooked:
            # A hook may read or edit the logits, and expects them for every position.
            output = forward()
            return self._logprobs(self._wanted(output.logits)), self._probed_in(output)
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
        return self._logprobs(output.logits[0]), self._probed_in(output)

    def _wanted(self, states: Tensor) -> Tensor:
        return states.flatten(0, -2)[self.states.to(states.device)]

    def _probed_in(self, output: Any) -> list[Tensor]:
        """A model such as Gemma 3n keeps several states a token. The first of each come first."""
        name = "decoder_hidden_states" if self._is_seq2seq else "hidden_states"
        return [output[name][layer].flatten(0, -2) for layer in self._probed]

    def _logprobs(self, logits: Tensor) -> Tensor:
        return logits.float().log_softmax(-1).to(self._rows.device)[self._rows, self._tokens]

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
