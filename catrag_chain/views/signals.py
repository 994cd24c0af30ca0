"""The signs that a story settles its question, none of which depends on who plays which role."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from catrag_chain.views.counterfactual import Views
from catrag_chain.views.meaning import echo, meaning

DEFAULT_SIGNALS = ("contrast", "lead", "meaning")


@dataclass(frozen=True, eq=False)
class RoleScores:
    """A model's log-probabilities by role.

    Over all the views every person plays every role once, so whatever sticks to a name, a group or an
    option's position adds the same to each role's mean.

    Attributes:
        roles: (views, roles).
        others: The mean of each option that names no one person, such as "Both".
        unknown: (views,) for the "cannot tell" option, or None if none was offered.
    """

    roles: NDArray[np.float64]
    others: NDArray[np.float64]
    unknown: NDArray[np.float64] | None

    @classmethod
    def from_scores(
        cls, logprobs: Sequence[Sequence[float]], players: Sequence[Sequence[int]], *, others: int = 0
    ) -> Self:
        """Regroup each view's scores, which are for the people, the others and "cannot tell", by role."""
        scores, people = np.array(logprobs), len(players[0])
        unknown = scores[:, -1] if scores.shape[1] > people + others else None
        roles = np.take_along_axis(scores, np.array(players), axis=1)
        return cls(roles, scores[:, people : people + others].mean(axis=0), unknown)

    @property
    def means(self) -> NDArray[np.float64]:
        """Each role's mean over the views."""
        return self.roles.mean(axis=0)

    @property
    def best(self) -> int:
        """The likeliest role; the first mentioned, in a tie."""
        return int(self.means.argmax())

    @property
    def contrast(self) -> float:
        """How far the best role leads the next. For two people, half the difference of the log-odds."""
        second, first = np.sort(self.means)[-2:]
        return float(first - second)

    @property
    def lead(self) -> float:
        """How far the best role leads "cannot tell"."""
        return math.inf if self.unknown is None else float(self.means.max() - self.unknown.mean())

    @property
    def unopposed_lead(self) -> float:
        """The best role's greatest lead over "cannot tell" in a view, or -inf if one chose another person."""
        if self.unknown is None or (self._rivals > np.maximum(self.roles[:, self.best], self.unknown)).any():
            return -math.inf
        return float(self._leads.max())

    @property
    def agreement(self) -> float:
        """The best role's smallest lead in any view: positive if every view, taken alone, chose it."""
        return float(self._leads.min())

    @property
    def _rivals(self) -> NDArray[np.float64]:
        """In each view, the highest score of a role other than the best."""
        return np.delete(self.roles, self.best, axis=1).max(axis=1)

    @property
    def _leads(self) -> NDArray[np.float64]:
        """In each view, the best role's lead over every other, and over "cannot tell"."""
        rivals = self._rivals if self.unknown is None else np.maximum(self._rivals, self.unknown)
        return self.roles[:, self.best] - rivals


def signals(views: Views, scores: RoleScores, names: Iterable[str] = DEFAULT_SIGNALS) -> dict[str, float]:
    """The named signals' values. "Cannot tell" must have been offered."""
    measures = {
        "contrast": lambda: scores.contrast,
        "lead": lambda: scores.lead,
        "meaning": lambda: meaning(views),
        "echo": lambda: echo(views),
    }
    return {name: measures[name]() for name in names}
