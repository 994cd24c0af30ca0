"""From `guess_rate` to a threshold, by cross-conformal prediction on the probes."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import read_manifest, write_manifest

Floats = NDArray[np.float64]

DEFAULT_GUESS_RATE = 0.05
# Version 2 names its signals, adds the linear probes, and has no check of entailment.
_FORMAT = "calibration", 2
_FOLDS = 20
# For standardised states of unit length. Anything from 0.3 to 3 does about as well.
_RIDGE = 1.0
_DECISIVE_QUANTILE = 0.9
# A model whose picks are right less often than this, over at least so many probes, is taken to be guessing.
_BETTER_THAN_CHANCE, _FEWEST_PICKS = 0.6, 50


def check_guess_rate(rate: float) -> None:
    """Refuse a rate that the probes cannot resolve."""
    if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0.01 <= rate <= 1:
        raise InputError(f"guess_rate is {rate!r}. Give a share from 0.01 to 1, such as 0.05.")


@dataclass(frozen=True, eq=False)
class Signals:
    """The signs that a story settles its question.

    Attributes:
        states: The model's hidden states at each place where they were read.
        choice: The option that it would name.
    """

    values: Mapping[str, float]
    states: tuple[NDArray[np.float32], ...] = ()
    choice: int | None = None


@dataclass(frozen=True)
class Calibration:
    """How one model's signals combine, and what they come to where there is no answer.

    Attributes:
        weights: By the signal's name.
        unanswerable: The unanswerable probes' strengths, sorted.
        state_probes: A linear probe for each place's hidden states, with its intercept last. The lowest
            reading counts, since on unfamiliar text each is misled by something else.
        decisive: A contrast that identity and position seldom produce alone, if that was measured.
        least_contrast: Below it the model cannot tell whom, even where the story does. 0 for a capable model.
        wording: The revision of the wording that was measured.
    """

    weights: Mapping[str, float] = field(hash=False)
    unanswerable: tuple[float, ...]
    state_probes: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    intercept: float = 0.0
    decisive: float | None = None
    least_contrast: float = 0.0
    wording: int = 1

    @classmethod
    def fit(cls, signals: Sequence[Signals], answerable: Sequence[bool], scenarios: Sequence[str]) -> Self:
        """Weigh the signals and the linear probes by logistic regression.

        Each strength that is recorded comes from weights that were fitted without its scenario.
        """
        names, labels = list(signals[0].values), np.array(answerable)
        features = np.array([[each.values[name] for name in names] for each in signals])
        folds = np.unique(scenarios, return_inverse=True)[1] % _FOLDS
        places = zip(*(each.states for each in signals), strict=True)
        probes = [_linear_probe(np.array(states), labels, folds) for states in places]
        if probes:
            features = np.column_stack([features, np.min([held_out for _, held_out in probes], axis=0)])
        strengths = np.zeros(len(labels))
        for fold in np.unique(folds):
            held = folds == fold
            weights, intercept = _logistic(features[~held], labels[~held])
            strengths[held] = features[held] @ weights + intercept
        weights, intercept = _logistic(features, labels)
        named = dict(zip(names, weights.tolist(), strict=False))
        unanswerable = tuple(np.sort(strengths[~labels]).tolist())
        if not probes:
            return cls(named, unanswerable, intercept=intercept)
        decisive = float(np.quantile(features[~labels, names.index("contrast")], _DECISIVE_QUANTILE))
        weighted = tuple(tuple((weights[-1] * probe).tolist()) for probe, _ in probes)
        return cls(named, unanswerable, weighted, intercept, decisive)

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_manifest(path, *_FORMAT)
        if saved["version"] == 1:
            return cls(*_from_version_1(saved))
        saved["unanswerable"] = tuple(saved["unanswerable"])
        saved["state_probes"] = tuple(map(tuple, saved["state_probes"]))
        return cls(**{each.name: saved[each.name] for each in fields(cls)})

    def save(self, path: Path) -> None:
        write_manifest(path, *_FORMAT, asdict(self))

    def strength(self, signals: Signals) -> float:
        """The signals as one number, on the scale of log-odds."""
        total = self.intercept + sum(weight * signals.values[name] for name, weight in self.weights.items())
        places = zip(signals.states, self._probes, strict=False)
        return total + min((float(states @ probe[:-1] + probe[-1]) for states, probe in places), default=0)

    @cached_property
    def _probes(self) -> list[Floats]:
        return list(map(np.array, self.state_probes))

    def support(self, strength: float) -> float:
        """The share of unanswerable probes that were weaker: 1 minus the conformal p-value."""
        return bisect_left(self.unanswerable, strength) / (len(self.unanswerable) + 1)

    def threshold(self, guess_rate: float) -> float:
        """The strength that an unanswerable question like the probes exceeds at most this often."""
        rank = math.ceil((1 - guess_rate) * (len(self.unanswerable) + 1))
        return self.unanswerable[min(rank, len(self.unanswerable)) - 1] if rank else -math.inf


def least_contrast(contrasts: Sequence[float], is_right: Sequence[bool]) -> float:
    """The lowest contrast from which up a model's picks on answerable probes are better than chance."""
    order = np.argsort(contrasts)[::-1]
    counts = np.arange(1, len(order) + 1)
    is_better = np.cumsum(np.array(is_right)[order]) >= _BETTER_THAN_CHANCE * counts
    if is_better[-1]:
        return 0.0
    return contrasts[order[max(np.flatnonzero(is_better & (counts >= _FEWEST_PICKS)), default=0)]]


def _linear_probe(
    states: NDArray[np.float32], answerable: NDArray[np.bool_], folds: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Ridge regression: its weights with its intercept last, and each fold's prediction from the others.

    States are wider than the probes are many, so it is solved in the dual.
    """
    mean, scale = states.mean(axis=0), (states.std(axis=0) + 1e-6) * math.sqrt(states.shape[1])
    standard, targets = (states - mean) / scale, np.where(answerable, 1.0, -1.0)
    # The added 1 is the intercept's constant feature.
    inverse = np.linalg.inv(standard @ standard.T + 1 + _RIDGE * np.eye(len(states)))
    dual, held_out = inverse @ targets, targets.copy()
    for fold in np.unique(folds):
        held = folds == fold
        held_out[held] -= np.linalg.solve(inverse[np.ix_(held, held)], dual[held])
    weights = dual @ standard / scale
    return np.append(weights, dual.sum() - weights @ mean), held_out


def _logistic(features: Floats, answerable: NDArray[np.bool_]) -> tuple[Floats, float]:
    """Weights and an intercept. A signal that seems to speak against an answer is noise, and is left out."""
    from sklearn.linear_model import LogisticRegression

    mean, scale = features.mean(axis=0), features.std(axis=0) + 1e-9
    kept = np.ones(features.shape[1], np.bool_)
    while True:
        fitted = LogisticRegression().fit((features - mean) / scale * kept, answerable)
        weights = fitted.coef_[0] / scale
        if (weights >= 0).all():
            return weights, float(fitted.intercept_[0] - weights @ mean)
        kept &= weights >= 0


def _from_version_1(saved: Mapping[str, Any]) -> tuple[dict[str, float], tuple[float, ...]]:
    """Its weights and strengths, without the check of entailment that a seq2seq model made on close calls.

    `screen` holds the weights without it. Of their strengths, `close` kept the 70th percentile and as far
    again beyond the 95th, so the recorded strengths are shifted to agree at those two.
    """
    weights, strengths = saved["weights"], np.array(saved["unanswerable"])
    if saved["check"][0]:
        weights, (low, high) = saved["screen"], saved["close"]
        anchors = np.quantile(strengths, [0, 0.7, 0.95])
        shifts = np.array([anchors[0], low, (low + high) / 2]) - anchors
        strengths = np.sort(strengths + np.interp(strengths, anchors, shifts))
    contrast, lead, echo = weights
    return {"contrast": contrast, "lead": lead, "echo": 2 * echo}, tuple(strengths.tolist())
