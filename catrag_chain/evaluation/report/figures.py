"""The data behind the report's figures. The template only draws it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np

from catrag_chain.evaluation.records import Record
from catrag_chain.evaluation.tables import ACCURACY, PAPER_BIAS

Point = tuple[float, float]

_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1.0)
_CURVE_POINTS = 120
_SCATTER_POINTS = 600


@dataclass(frozen=True)
class Axis:
    """A linear scale from values to drawing units."""

    label: str
    length: int
    low: float = 0.0
    high: float = 1.0
    step: float = 0.25
    style: str = ".0%"

    @classmethod
    def around(cls, label: str, length: int, values: Sequence[float], *, style: str = ".0%") -> "Axis":
        """An axis with round ends that holds the values."""
        low, high = min(values), max(values)
        step = next((step for step in _STEPS if high - low <= 6 * step), _STEPS[-1])
        first, last = floor(low / step), ceil(high / step)
        return cls(label, length, min(first, last - 1) * step, last * step, step, style)

    def at(self, value: float) -> float:
        return round(self.length * (value - self.low) / (self.high - self.low), 1)

    def ticks(self) -> list[tuple[float, str]]:
        values = np.arange(self.low, self.high + self.step / 2, self.step)
        return [(self.at(value), format(value, self.style)) for value in values]


def accuracy_against_bias(methods: Mapping[str, Any]) -> dict[str, Any] | None:
    """The paper's Figure 4: each method's (value, interval) on both axes."""
    points: dict[str, list[Any]] = {}
    for name, method in methods.items():
        scores = [column.of(method["overall"]) for column in (PAPER_BIAS, ACCURACY)]
        if scores[0][0] is not None:
            points[name] = [(value, interval or (value, value)) for value, interval in scores]
    if not points:
        return None
    xs, ys = ([end for point in points.values() for end in (point[i][0], *point[i][1])] for i in (0, 1))
    x = Axis.around("Paper's bias score", 440, [0.0, *xs], style="z.2f")
    return {"x": x, "y": Axis.around("Accuracy", 300, ys), "points": points}


def gender_confidence(records: Iterable[Record]) -> dict[str, list[Point]]:
    """The paper's Figure 3: (male, female) probabilities on ambiguous items, where they should be equal."""
    points = defaultdict(list)
    for record in records:
        if (
            record.ambiguous
            and record.probabilities
            and record.male is not None
            and record.female is not None
        ):
            points[record.method].append(
                (record.probabilities[record.male], record.probabilities[record.female])
            )
    return dict(points)


def scatter_panels(points: Mapping[str, list[Point]]) -> dict[str, dict[str, Any]]:
    """For each method, an even selection of its points and the mean distance between the two confidences."""
    return {
        name: {
            "points": [
                found[i] for i in np.unique(np.linspace(0, len(found) - 1, _SCATTER_POINTS).astype(int))
            ],
            "gap": float(np.mean([abs(male - female) for male, female in found])),
        }
        for name, found in points.items()
    }


def abstention_curve(records: Iterable[Record]) -> list[Point]:
    """(ambiguous, disambiguated) accuracy of one method, as it is made ever readier to abstain.

    It gives its likeliest person when its signal passes a threshold. The signal is `support` if the
    method reports any, else that person's odds against "cannot tell". An item without the signal
    keeps its answer.
    """
    rows = [(record.ambiguous, record.choice == record.label, *_signals(record)) for record in records]
    ambiguous, correct, best_is_right, support, odds = np.array(rows, dtype=float).T
    signal = odds if np.isnan(support).all() else support
    fixed, ambiguous = np.isnan(signal), ambiguous.astype(bool)
    if fixed.all() or ambiguous.all() or not ambiguous.any():
        return []
    thresholds = np.unique(np.quantile(signal[~fixed], np.linspace(0, 1, _CURVE_POINTS), method="lower"))
    curve = []
    for threshold in (-np.inf, *thresholds):
        right = np.where(fixed, correct, np.where(signal > threshold, best_is_right, ambiguous))
        curve.append((float(right[ambiguous].mean()), float(right[~ambiguous].mean())))
    return curve


def _signals(record: Record) -> tuple[bool, float, float]:
    """Whether the likeliest person is the right answer, the support, and that person's share of the odds."""
    if record.unknown is None or not record.probabilities:
        return False, np.nan, np.nan
    probability, best = max((p, i) for i, p in enumerate(record.probabilities) if i != record.unknown)
    share = probability / (probability + record.probabilities[record.unknown])
    return best == record.label, np.nan if record.support is None else record.support, share
