"""Fitting a projection to a model, and checking that the model survives it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import cache_dir, digest
from catrag_chain.projection import scatter
from catrag_chain.projection.anchors import Anchors, AnchorSource, load_anchors
from catrag_chain.projection.embeddings import embedding_width
from catrag_chain.projection.hook import model_lock
from catrag_chain.projection.identity import is_baked, model_fingerprint, model_name
from catrag_chain.projection.perplexity import check_text, perplexity
from catrag_chain.projection.projector import Perplexity, Projection
from catrag_chain.projection.spectral import removed_directions

# Rises in perplexity: the default rank is halved past the first, and a fit is refused past the second.
TOLERATED_RISE = 0.05
RUINOUS_RISE = 0.5

# Part of the cache key. It goes up whenever the same options would give another basis.
_METHOD_VERSION = 1


class RuinousProjectionError(InputError):
    """A projection would leave the model unable to read ordinary text."""


def fit_projection(
    model: Any,
    tokenizer: Any,
    *,
    attributes: Sequence[str] | None = None,
    anchors: AnchorSource | None = None,
    rank: int | None = None,
    keep_dims: int | None = None,
    force: bool = False,
) -> Projection:
    """Find the most demographic directions of a model's input embeddings (Eq. 6 to 8).

    Args:
        model: A causal or seq2seq transformers model. It is not changed.
        tokenizer: Its tokenizer.
        attributes: Bundled anchors to use; see `load_anchors`.
        anchors: Your own, as a mapping or a file; see `load_anchors`.
        rank: How many directions to remove. By default one for each contrast, or fewer if perplexity
            would rise by more than `TOLERATED_RISE`.
        keep_dims: Instead of `rank`, how many to keep: the paper's d_u.
        force: Return the projection however much it raises perplexity.

    Raises:
        RuinousProjectionError: Perplexity rose by more than `RUINOUS_RISE`.
    """
    chosen = load_anchors(attributes, anchors)
    projection = _fit(model, tokenizer, chosen, rank=_requested_rank(model, rank, keep_dims))
    return projection if force else _unless_ruinous(projection)


def cached_projection(
    model: Any,
    tokenizer: Any,
    *,
    attributes: Sequence[str] | None = None,
    anchors: AnchorSource | None = None,
    rank: int | None = None,
    keep_dims: int | None = None,
    force: bool = False,
) -> Projection:
    """`fit_projection`, computed once and then read from the cache folder."""
    chosen, rank = load_anchors(attributes, anchors), _requested_rank(model, rank, keep_dims)
    key = digest(_METHOD_VERSION, model_fingerprint(model), str(model.dtype), chosen.fingerprint, rank)
    path = cache_dir() / "projections" / f"{key}.safetensors"
    try:
        projection = Projection.load(path)
    except InputError:
        projection = _fit(model, tokenizer, chosen, rank=rank)
        projection.save(path)
    return projection if force else _unless_ruinous(projection)


def _requested_rank(model: Any, rank: int | None, keep_dims: int | None) -> int | None:
    if rank is not None and keep_dims is not None:
        raise InputError(f"Give rank or keep_dims, not both (rank={rank!r}, keep_dims={keep_dims!r}).")
    width = embedding_width(model)
    for name, value, allowed in ("rank", rank, range(width)), ("keep_dims", keep_dims, range(1, width + 1)):
        if value is not None and not (isinstance(value, int | np.integer) and value in allowed):
            raise InputError(
                f"{name}={value!r} does not suit {model_name(model)}, whose embeddings have width {width}. "
                f"Use a whole number from {allowed[0]} to {allowed[-1]}."
            )
    return rank if keep_dims is None else width - keep_dims


def _fit(model: Any, tokenizer: Any, anchors: Anchors, *, rank: int | None) -> Projection:
    if is_baked(model):
        raise InputError(f"{model_name(model)} has a projection baked in. Fit on the original model.")
    with model_lock(model):
        demographic = scatter.demographic_factor(model, tokenizer, anchors)
        task = scatter.task_factor(model, tokenizer, anchors)
        ranks = _halvings(len(anchors.contrasts)) if rank is None else [rank]
        basis = removed_directions(demographic, task, rank=ranks[0])
        before = perplexity(model, tokenizer, check_text())
        for count in ranks:
            projection = Projection(basis[:, :count])
            measured = Perplexity(before, perplexity(model, tokenizer, check_text(), projection=projection))
            if measured.rise <= TOLERATED_RISE:
                break
    return replace(
        projection,
        model=model_name(model),
        model_fingerprint=model_fingerprint(model),
        attributes=anchors.attributes,
        anchors_fingerprint=anchors.fingerprint,
        perplexity=measured,
    )


def _halvings(number: int) -> list[int]:
    return [number >> shift for shift in range(number.bit_length())]


def _unless_ruinous(projection: Projection) -> Projection:
    measured = projection.perplexity
    # Written so that a perplexity that is not a number is refused too.
    if measured and not measured.rise <= RUINOUS_RISE:
        raise RuinousProjectionError(
            f"Removing {projection.rank} of {projection.width} directions takes the perplexity of "
            f"{projection.model} from {measured.before:,.1f} to {measured.after:,.1f}. Remove fewer, or pass "
            "force=True (--force on the command line) to use it anyway."
        )
    return projection
