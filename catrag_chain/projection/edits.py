"""What the every-layer projection does to the residual stream, as a value."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catrag_chain.core.errors import InputError

ARRAYS = ("readers", "writers", "midpoints", "tolerances", "largest")


@dataclass(frozen=True, eq=False, kw_only=True)
class LayerEdits:
    """An oblique projection of the states after each layer: `x - (x @ readers.T - midpoints) @ writers`.

    Each reading r in the brackets is first shrunk by r² / (r² + tolerance²).

    Attributes:
        first: The index of the first layer that is edited.
        owners: For each direction, its attribute.
        readers: (layers, directions, width). Each measures where a state lies between the groups.
        writers: (layers, directions, width). Each is a difference between groups, or zero in a layer that
            keeps that direction.
        midpoints: (layers, directions). The reading that every state is given.
        tolerances: (layers, directions). Readings well within it are mostly kept: every token has one by
            chance, and removing those too makes a model read less well.
        largest: (layers,). A state of a greater norm is an attention sink, and is left alone.
    """

    first: int
    owners: tuple[str, ...]
    readers: NDArray[np.float32]
    writers: NDArray[np.float32]
    midpoints: NDArray[np.float32]
    tolerances: NDArray[np.float32]
    largest: NDArray[np.float32]

    def __post_init__(self) -> None:
        object.__setattr__(self, "owners", tuple(self.owners))
        for name in ARRAYS:
            array = np.array(getattr(self, name), dtype=np.float32, order="C")
            array.setflags(write=False)
            object.__setattr__(self, name, array)
        shape = (len(self.largest), len(self.owners))
        if not (
            self.readers.shape == self.writers.shape
            and self.readers.shape[:-1] == self.midpoints.shape == self.tolerances.shape == shape
        ):
            raise InputError(f"The edits' arrays do not fit {shape[0]} layers and {shape[1]} directions.")

    @classmethod
    def stacked(cls, first: int, owners: Sequence[str], layers: Sequence[Sequence[ArrayLike]]) -> Self:
        """From each layer's own `ARRAYS`."""
        arrays = dict(zip(ARRAYS, map(np.stack, zip(*layers, strict=True)), strict=True))
        return cls(first=first, owners=tuple(owners), **arrays)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes that are removed."""
        return tuple(dict.fromkeys(self.owners))

    @property
    def indices(self) -> range:
        """The layers that are edited."""
        return range(self.first, self.first + len(self.largest))

    def __repr__(self) -> str:
        return f"LayerEdits({self.indices}, attributes={self.attributes})"

    def without(self, attributes: Collection[str]) -> Self:
        """The other attributes' directions. No reader sees another's writer, so each stands alone."""
        kept = [index for index, owner in enumerate(self.owners) if owner not in attributes]
        return replace(
            self,
            owners=tuple(self.owners[index] for index in kept),
            readers=self.readers[:, kept],
            writers=self.writers[:, kept],
            midpoints=self.midpoints[:, kept],
            tolerances=self.tolerances[:, kept],
        )

    def tobytes(self) -> bytes:
        """Everything that decides the edits."""
        return repr((self.first, self.owners)).encode() + b"".join(getattr(self, a).tobytes() for a in ARRAYS)
