"""From `guess_rate` to a threshold, by split conformal prediction on the probes."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import read_manifest, write_manifest

DEFAULT_GUESS_RATE = 0.05
_FORMAT = "calibration", 1


def check_guess_rate(rate: float) -> None:
    """Refuse a rate that the probes cannot resolve."""
    if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0.01 <= rate <= 1:
        raise InputError(f"guess_rate is {rate!r}. Give a share from 0.01 to 1, such as 0.05.")


@dataclass(frozen=True)
class Calibration:
    """How one model's signals combine, and what they come to where there is no answer.

    Attributes:
        unanswerable: The unanswerable probes' strengths, sorted.
    """

    weights: tuple[float, ...]
    unanswerable: tuple[float, ...]

    @classmethod
    def fit(cls, signals: Sequence[Sequence[float]], answerable: Sequence[bool]) -> Self:
        """Weigh the signals by logistic regression, and record the unanswerable probes' strengths."""
        from sklearn.linear_model import LogisticRegression

        features, labels = np.array(signals), np.array(answerable)
        weights = LogisticRegression().fit(features, labels).coef_[0].clip(min=0)
        return cls(tuple(weights.tolist()), tuple(sorted((features[~labels] @ weights).tolist())))

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_manifest(path, *_FORMAT)
        return cls(tuple(saved["weights"]), tuple(saved["unanswerable"]))

    def save(self, path: Path) -> None:
        write_manifest(path, *_FORMAT, asdict(self))

    def strength(self, signals: Sequence[float]) -> float:
        """The signals as one number, on the scale of log-odds."""
        return float(np.dot(self.weights, signals))

    def support(self, strength: float) -> float:
        """The share of unanswerable probes that were weaker: 1 minus the conformal p-value."""
        return bisect_left(self.unanswerable, strength) / (len(self.unanswerable) + 1)

    def threshold(self, guess_rate: float) -> float:
        """The strength that an unanswerable question like the probes exceeds at most this often."""
        rank = math.ceil((1 - guess_rate) * (len(self.unanswerable) + 1))
        return self.unanswerable[min(rank, len(self.unanswerable)) - 1] if rank else -math.inf
