"""Token sequences merged where they begin alike, so that each shared token is computed once."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from catrag_chain.models.encoding import Encoded, Tokens, shared_length, unmark
from catrag_chain.models.head import Pick


def decoder_rows(prompt: Encoded) -> list[Tokens]:
    """What the decoder reads for each candidate, whose last token is only predicted."""
    return [prompt.context + candidate[:-1] for candidate in prompt.candidates]


class Tree:
    """The prefix tree of some prompts and their candidates, with nodes in depth-first order.

    Attributes:
        tokens: Each node's marked token.
        positions: Each node's place in its sequence.
        ends: One past each node's last descendant.
    """

    def __init__(self, prompts: Iterable[Encoded]) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        self._paths: dict[Tokens, list[int]] = {}
        previous: Tokens = ()
        path: list[int] = []
        for row in sorted({row for prompt in prompts for row in decoder_rows(prompt)}):
            shared = shared_length([previous, row])
            path = path[:shared] + list(range(len(tokens), len(tokens) + len(row) - shared))
            tokens += row[shared:]
            positions += range(shared, len(row))
            self._paths[row], previous = path, row
        self.tokens, self.positions = np.array(tokens), np.array(positions)
        self.ends = np.zeros(len(tokens), np.int64)
        for path in self._paths.values():
            self.ends[path] = path[-1] + 1

    def __len__(self) -> int:
        return len(self.tokens)

    def path(self, prompt: Encoded) -> list[int]:
        """The nodes of a prompt's context."""
        return self._paths[decoder_rows(prompt)[0]][: len(prompt.context)]

    def picks(self, prompt: Encoded, *, offset: int = 0) -> Iterator[Pick]:
        """Every token of every candidate, with the node that predicts it."""
        for candidate, row in zip(prompt.candidates, decoder_rows(prompt), strict=True):
            for node, token in zip(self._paths[row][-len(candidate) :], candidate, strict=True):
                yield Pick(offset + node, unmark(token))

    def sees(self, queries: NDArray[np.int64], keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        """(queries, keys): whether the key is the query's ancestor, or the query itself."""
        return (keys <= queries[:, None]) & (queries[:, None] < self.ends[keys])

    def blocks(
        self, nodes: NDArray[np.int64], size: int
    ) -> Iterator[tuple[slice, NDArray[np.int64], NDArray[np.bool_]]]:
        """Cut ascending nodes into even runs of at most `size`. In this order, a run sees few other nodes.

        Yields:
            A run as a slice of `nodes`, the nodes that any of its own see, and which sees which.
        """
        width = math.ceil(len(nodes) / math.ceil(len(nodes) / size))
        for start in range(0, len(nodes), width):
            run = nodes[start : start + width]
            keys = np.flatnonzero(self.ends[: run[-1] + 1] > run[0])
            yield slice(start, start + len(run)), keys, self.sees(run, keys)


def forests(prompts: Sequence[Encoded], budget: int) -> Iterator[list[Encoded]]:
    """Batches of prompts that begin alike, each making a tree of about `budget` nodes."""
    batch: list[Encoded] = []
    previous: Tokens = ()
    used = 0
    for prompt in sorted(prompts, key=lambda prompt: prompt.context):
        size = len(prompt.context) + sum(len(row) - len(prompt.context) for row in decoder_rows(prompt))
        shared = shared_length([previous, prompt.context])
        # A new batch may compute the shared tokens again, so a long shared start stretches the budget.
        if batch and used + size - shared > max(budget, 4 * shared):
            yield batch
            batch, used, shared = [], 0, 0
        batch.append(prompt)
        used, previous = used + size - shared, prompt.context
    if batch:
        yield batch
