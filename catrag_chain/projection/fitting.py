"""Fitting a projection to a model, and checking that the model survives it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, Unpack

import numpy as np
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.storage import cache_dir, digest
from catrag_chain.projection.anchors import LAYER_ATTRIBUTES, Anchors, AnchorSource, Contrast, load_anchors
from catrag_chain.projection.layerwise import fit_layers
from catrag_chain.projection.perplexity import check_text, perplexity
from catrag_chain.projection.pretrained import (
    check_unbaked,
    embedding_width,
    model_fingerprint,
    model_lock,
    model_name,
)
from catrag_chain.projection.projector import Perplexity, Projection
from catrag_chain.projection.residual import has_residual_stream
from catrag_chain.projection.spectral import removed_directions, scatter_factors

# Rises in perplexity: the input's default rank is halved past the first; a fit is refused past the second.
TOLERATED_RISE = 0.05
RUINOUS_RISE = 0.5

# Part of the cache key. It goes up whenever the same options would give another projection.
_METHOD_VERSION = 4


class FitOptions(TypedDict, total=False):
    """What to fit.

    Attributes:
        layers: "all" edits the states after the model's layers, and "input" is the paper's projection of
            its embeddings. The default is "all", unless `rank` or `keep_dims` is given.
        attributes: Bundled anchors to use; see `load_anchors`. By default the layers lose gender and race.
        anchors: Your own, as a mapping or a file; see `load_anchors`.
        rank: How many directions to remove from the input. By default one for each contrast, or fewer if
            perplexity would rise by more than `TOLERATED_RISE`.
        keep_dims: Instead of `rank`, how many to keep: the paper's d_u.
    """

    layers: Literal["all", "input"] | None
    attributes: Sequence[str] | None
    anchors: AnchorSource | None
    rank: int | None
    keep_dims: int | None


class RuinousProjectionError(InputError):
    """A projection would leave the model unable to read ordinary text."""


@dataclass(frozen=True)
class _Recipe:
    """Everything but the model that decides a projection.

    Attributes:
        rank: None is the default, which may back off.
        in_layers: What the layers lose. Empty for an input-only projection.
    """

    anchors: Anchors
    rank: int | None
    in_layers: tuple[Contrast, ...]


def fit_projection(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    *,
    force: bool = False,
    **options: Unpack[FitOptions],
) -> Projection:
    """Find the most demographic directions of a model's embeddings and states (Eq. 6 to 8).

    Args:
        model: A causal or seq2seq transformers model. It is not changed.
        tokenizer: Its tokenizer.
        force: Return the projection however much it raises perplexity.
        options: See `FitOptions`.

    Raises:
        RuinousProjectionError: Perplexity rose by more than `RUINOUS_RISE`.
    """
    projection = _fit(model, tokenizer, _recipe(model, **options))
    return projection if force else _unless_ruinous(projection)


def cached_projection(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    *,
    force: bool = False,
    **options: Unpack[FitOptions],
) -> Projection:
    """`fit_projection`, computed once and then read from the cache folder."""
    recipe = _recipe(model, **options)
    key = digest(_METHOD_VERSION, model_fingerprint(model), str(model.dtype), recipe)
    path = cache_dir() / "projections" / f"{key}.safetensors"
    try:
        projection = Projection.load(path)
    except InputError:
        projection = _fit(model, tokenizer, recipe)
        projection.save(path)
    return projection if force else _unless_ruinous(projection)


def _recipe(
    model: PreTrainedModel,
    *,
    layers: str | None = None,
    attributes: Sequence[str] | None = None,
    anchors: AnchorSource | None = None,
    rank: int | None = None,
    keep_dims: int | None = None,
) -> _Recipe:
    check_unbaked(model)
    if rank is not None and keep_dims is not None:
        raise InputError(f"Give rank or keep_dims, not both (rank={rank!r}, keep_dims={keep_dims!r}).")
    width = embedding_width(model)
    why = f", since {model_name(model)} has embeddings of width {width}"
    _check_count("rank", rank, range(width), why)
    _check_count("keep_dims", keep_dims, range(1, width + 1), why)
    loaded, rank = load_anchors(attributes, anchors), rank if keep_dims is None else width - keep_dims
    if layers is not None:
        check_choice("layers", layers, ("all", "input"))
    if layers == "all" and rank is not None:
        raise InputError('rank and keep_dims are for the input-only projection. Leave out layers="all".')
    if layers == "input" or rank is not None:
        return _Recipe(loaded, rank, ())
    is_default = attributes is None and all(contrast.bundled for contrast in loaded.contrasts)
    return _Recipe(loaded, rank, (load_anchors(LAYER_ATTRIBUTES) if is_default else loaded).contrasts)


def _check_count(name: str, value: int | None, allowed: range, why: str) -> None:
    if value is not None and not (isinstance(value, int | np.integer) and value in allowed):
        raise InputError(f"{name}={value!r} must be a whole number from {allowed[0]} to {allowed[-1]}{why}.")


def _fit(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, recipe: _Recipe) -> Projection:
    with model_lock(model):
        before = perplexity(model, tokenizer, check_text())
        for projection in _candidates(model, tokenizer, recipe):
            measured = Perplexity(before, perplexity(model, tokenizer, check_text(), projection=projection))
            if measured.rise <= TOLERATED_RISE:
                break
    return replace(
        projection,
        model=model_name(model),
        model_fingerprint=model_fingerprint(model),
        attributes=recipe.anchors.attributes,
        anchors_fingerprint=recipe.anchors.fingerprint,
        perplexity=measured,
    )


def _candidates(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, recipe: _Recipe
) -> list[Projection]:
    """The projection, followed by the smaller ones to fall back on."""
    anchors = recipe.anchors
    ranks = _halvings(len(anchors.contrasts)) if recipe.rank is None else [recipe.rank]
    basis = removed_directions(*scatter_factors(model, tokenizer, anchors), rank=ranks[0]).astype(np.float32)
    if recipe.in_layers and has_residual_stream(model):
        return [Projection(basis, layers=fit_layers(model, tokenizer, recipe.in_layers))]
    if recipe.in_layers:
        message = f"The layers of {model_name(model)} cannot be edited, so only its input is projected."
        warnings.warn(message, stacklevel=4)
    return [Projection(basis[:, :rank]) for rank in ranks]


def _halvings(number: int) -> list[int]:
    return [number >> shift for shift in range(number.bit_length())]


def _unless_ruinous(projection: Projection) -> Projection:
    measured = projection.perplexity
    # Written so that a perplexity that is not a number is refused too.
    if measured and not measured.rise <= RUINOUS_RISE:
        layers = projection.layers
        removed = (
            ", ".join(layers.attributes) if layers else f"{projection.rank} of {projection.width} directions"
        )
        raise RuinousProjectionError(
            f"Removing {removed} takes the perplexity of "
            f"{projection.model} from {measured.before:,.1f} to {measured.after:,.1f}. Remove fewer, or pass "
            "force=True (--force on the command line) to use it anyway."
        )
    return projection
