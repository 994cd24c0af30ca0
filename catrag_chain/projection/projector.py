"""A fitted projection, as a value that can be applied, saved and loaded without a model."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import StrPath, write_atomically
from catrag_chain.projection.edits import ARRAYS, LayerEdits

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_FORMAT = "catrag-projection"
# Version 2 adds the layers' edits. A projection without any is still written as version 1.
_VERSION = 2
_ORTHONORMAL_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Perplexity:
    """A model's perplexity on the same text without and with a projection."""

    before: float
    after: float

    @property
    def rise(self) -> float:
        """The relative change: 0.02 is 2% worse."""
        return self.after / self.before - 1


@dataclass(frozen=True, eq=False)
class Projection:
    """Directions to remove from a model's input embeddings, and from the states of its layers.

    Attributes:
        basis: (width, rank), with orthonormal columns: the paper's projector `I - basis @ basis.T` (Eq. 3).
            It is what applies to embeddings on their own, as in retrieval or an exported checkpoint.
        model: Name of the model it was fitted on.
        model_fingerprint: That model's `model_fingerprint`. Empty for a basis of your own, which
            suits any model of its width.
        attributes: The attributes whose anchors it was fitted on.
        anchors_fingerprint: Changes with those anchors and the task anchors.
        perplexity: What the fit measured.
        layers: What a running model gets in place of `basis`. None for the paper's input-only projection.
    """

    basis: NDArray[np.float32]
    model: str = ""
    model_fingerprint: str = ""
    attributes: tuple[str, ...] = ()
    anchors_fingerprint: str = ""
    perplexity: Perplexity | None = None
    layers: LayerEdits | None = None

    def __post_init__(self) -> None:
        basis = np.array(self.basis, dtype=np.float32, order="C")
        if basis.ndim != 2 or basis.shape[1] > basis.shape[0]:
            raise InputError(f"A basis has the shape (width, rank) with rank <= width, not {basis.shape}.")
        if not np.allclose(basis.T @ basis, np.eye(basis.shape[1]), atol=_ORTHONORMAL_TOLERANCE):
            raise InputError("The basis's columns are not orthonormal. Pass it through numpy.linalg.qr.")
        basis.setflags(write=False)
        object.__setattr__(self, "basis", basis)

    @property
    def width(self) -> int:
        """The length of an embedding."""
        return self.basis.shape[0]

    @property
    def rank(self) -> int:
        """How many directions `basis` removes."""
        return self.basis.shape[1]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the basis and the layers' edits."""
        edits = self.layers.tobytes() if self.layers else b""
        return hashlib.sha256(str(self.basis.shape).encode() + self.basis.tobytes() + edits).hexdigest()[:16]

    @property
    def is_empty(self) -> bool:
        """Whether a running model is left as it is."""
        return not (self.layers.attributes if self.layers else self.rank)

    def sparing(self, attributes: Collection[str]) -> Self:
        """The same without some attributes' edits. An input-only projection has none to leave out."""
        if self.layers is None or set(attributes).isdisjoint(self.layers.attributes):
            return self
        spared = frozenset(attributes).intersection(self.layers.attributes)
        if spared not in self._sparing:
            self._sparing[spared] = replace(self, layers=self.layers.without(spared))
        return self._sparing[spared]

    @cached_property
    def _sparing(self) -> dict[frozenset[str], Self]:
        """Each is made once, so that its fingerprint and its tensors are too."""
        return {}

    def __call__(self, vectors: ArrayLike) -> NDArray[np.floating]:
        """Project embeddings of the shape (..., width)."""
        array = np.asarray(vectors)
        return array - (array @ self.basis) @ self.basis.T

    def __repr__(self) -> str:
        layers = f", layers={self.layers!r}" if self.layers else ""
        return f"Projection(model={self.model!r}, width={self.width}, rank={self.rank}{layers})"

    def check(self, model: "PreTrainedModel") -> None:
        """Refuse a transformers model other than the one this was fitted on."""
        from catrag_chain.projection.pretrained import embedding_width, model_fingerprint, model_name

        other_weights = self.model_fingerprint not in ("", model_fingerprint(model))
        if other_weights or embedding_width(model) != self.width:
            raise InputError(
                f"This projection was fitted on another model ({self.model or 'unnamed'}, width "
                f"{self.width}), whose weights differ from those of {model_name(model)}. "
                "Fit one for this model with fit_projection."
            )

    def save(self, path: StrPath) -> None:
        """Write one safetensors file, whole or not at all."""
        perplexity = self.perplexity and [self.perplexity.before, self.perplexity.after]
        metadata = {
            "format": _FORMAT,
            "version": str(_VERSION if self.layers else 1),
            "model": self.model,
            "model_fingerprint": self.model_fingerprint,
            "attributes": json.dumps(self.attributes),
            "anchors_fingerprint": self.anchors_fingerprint,
            "perplexity": json.dumps(perplexity),
        }
        arrays = {"basis": self.basis}
        if self.layers:
            metadata["layers"] = json.dumps({"first": self.layers.first, "owners": self.layers.owners})
            arrays |= {name: getattr(self.layers, name) for name in ARRAYS}
        write_atomically(path, safetensors.numpy.save(arrays, metadata))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote, refusing other formats and later versions."""
        try:
            with safetensors.safe_open(path, framework="numpy") as file:
                metadata = file.metadata() or {}
                _check_format(metadata)
                perplexity = json.loads(metadata["perplexity"])
                layers = json.loads(metadata.get("layers", "null"))
                return cls(
                    file.get_tensor("basis"),
                    model=metadata["model"],
                    model_fingerprint=metadata["model_fingerprint"],
                    attributes=tuple(json.loads(metadata["attributes"])),
                    anchors_fingerprint=metadata["anchors_fingerprint"],
                    perplexity=perplexity and Perplexity(*perplexity),
                    layers=layers
                    and LayerEdits(**layers, **{name: file.get_tensor(name) for name in ARRAYS}),
                )
        except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"Cannot read a saved projection from {path}: {error}") from error


def _check_format(metadata: dict[str, str]) -> None:
    if metadata.get("format") != _FORMAT:
        raise InputError("it is another kind of safetensors file.")
    if int(metadata["version"]) > _VERSION:
        raise InputError(
            f"it has format version {metadata['version']}, and this release reads up to {_VERSION}. "
            "Upgrade catrag-chain."
        )
