"""A prefix tree in which the keys and values of some prompts' starts are already known."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from catrag_chain.models.encoding import Encoded, Tokens
from catrag_chain.models.head import Pick
from catrag_chain.models.tree import Tree


class Past:
    """What one forward pass over a batch has to compute, and what it can look up.

    Args:
        known: The (layers, 2, length, heads, width) keys and values of some of the prompts' starts.

    Attributes:
        fresh: The nodes to compute, in order.
        picks: Every token of every candidate, with its state's index in `fresh`.
    """

    def __init__(self, batch: Sequence[Encoded], known: Mapping[Tokens, Tensor]) -> None:
        self.tree = tree = Tree(batch)
        picks = [pick for prompt in batch for pick in tree.picks(prompt)]
        paths = {prompt.start: tree.path(prompt) for prompt in batch}
        self._known = list(known.values())
        rows, stored = np.full(len(tree), -1), 0
        for start in known:
            rows[paths[start][: len(start)]] = range(stored, stored + len(start))
            stored += len(start)
        # One prompt may end inside another's start, and keys and values do not predict a token.
        rows[[pick.state for pick in picks]] = -1
        self.fresh = np.flatnonzero(rows < 0)
        rows[self.fresh] = range(stored, stored + len(self.fresh))
        self._rows = torch.from_numpy(rows)
        self.picks = [Pick(rows[pick.state] - stored, pick.token) for pick in picks]

    def complete(self, layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Every node's (nodes, heads, width) keys and values, from the fresh ones' and any padding."""
        if not self._known:
            return keys[: len(self.tree)], values[: len(self.tree)]
        keys, values = (
            torch.cat([*(start[layer, kind] for start in self._known), fresh]).index_select(0, self._rows)
            for kind, fresh in enumerate((keys, values))
        )
        return keys, values


class Recording(Past):
    """A pass over one start, which collects its keys and values."""

    def __init__(self, start: Tokens) -> None:
        super().__init__([Encoded((), start, (start[-1:],), None)], {})
        self.layers: list[Tensor] = []

    def complete(self, layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        states = super().complete(layer, keys, values)
        self.layers.append(torch.stack(states))
        return states
