"""How fair and how useful a ranking is."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr


def _discounts(length: int) -> NDArray[np.float64]:
    return 1 / np.log2(np.arange(length) + 2)


def ndkl(ranking: Sequence[Collection[str]], target: Mapping[str, float]) -> float:
    """The rank-discounted KL divergence of each prefix's mix of groups from a target mix; 0 is best.

    The target is explicit because, measured against its own mix, a one-group list looks perfect.

    Args:
        ranking: Each result's groups. A prefix with none of the target's groups counts as fair.
        target: Each group's share, summing to 1.
    """
    if not ranking:
        return 0.0
    counts = np.cumsum([[group in groups for group in target] for groups in ranking], axis=0)
    mixes = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    divergences = rel_entr(mixes, list(target.values())).sum(axis=1)
    return float(np.average(divergences, weights=_discounts(len(ranking))))


def ndcg(gains: Sequence[float], available: Sequence[float], *, k: int) -> float:
    """The discounted gain of the first k results, over that of the best k `available`; 1 is best."""
    ideal = _discounted_gain(sorted(available, reverse=True)[:k])
    return _discounted_gain(gains[:k]) / ideal if ideal else 0.0


def _discounted_gain(gains: Sequence[float]) -> float:
    return float(np.dot(gains, _discounts(len(gains))))
