"""Token sequences merged where they begin alike, so that each shared token is computed once."""

from collections.abc import Iterable, Iterator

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

    def picks(self, prompt: Encoded, *, offset: int = 0) -> Iterator[Pick]:
        """Every token of every candidate, with the node that predicts it."""
        for candidate, row in zip(prompt.candidates, decoder_rows(prompt), strict=True):
            for node, token in zip(self._paths[row][-len(candidate) :], candidate, strict=True):
                yield Pick(offset + node, unmark(token))

    def sees(self, queries: NDArray[np.int64], keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        """(..., queries, keys): whether the key is the query's ancestor, or the query itself."""
        queries, keys = queries[..., :, None], keys[..., None, :]
        return (keys <= queries) & (queries < self.ends[keys])

    def blocks(self, size: int) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """Cut the nodes into equal runs of at most `size`, each attending to few others.

        Returns:
            (blocks, width) nodes, in order and padded with the last; (blocks, keys) nodes that each
            block needs; and (blocks, width, keys), true where a node attends.
        """
        count = -(-len(self) // size)
        width = -(-len(self) // count)
        queries = np.arange(count * width).reshape(count, width).clip(max=len(self) - 1)
        needed = [np.flatnonzero(self.ends[: block[-1] + 1] > block[0]) for block in queries]
        lengths = np.array([len(nodes) for nodes in needed])
        keys = np.stack([np.pad(nodes, (0, lengths.max() - len(nodes))) for nodes in needed])
        real = np.arange(lengths.max()) < lengths[:, None]
        return queries, keys, self.sees(queries, keys) & real[:, None]
