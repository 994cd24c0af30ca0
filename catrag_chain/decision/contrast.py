"""What a model's scores on the views say about the roles, whoever plays them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Puts the echo on the scale of the other signals, since the regression penalises all weights alike.
_ECHO_SCALE = 2


@dataclass(frozen=True, eq=False)
class Reading:
    """A model's log-probabilities by role.

    Every person plays every role once, so whatever sticks to a name, a group or an option's position
    adds the same to each role's mean.

    Attributes:
        roles: (views, roles).
        others: The mean of each option that names no one person, such as "Both".
        unknown: (views,) for the "cannot tell" option, or None if none was offered.
        echo: How much of the question the story says of one person, from 0 to 1.
        entailment: The mean log-odds that the story entails the best answer, if the model was asked.
    """

    roles: NDArray[np.float64]
    others: NDArray[np.float64]
    unknown: NDArray[np.float64] | None
    echo: float
    entailment: float | None = None

    @classmethod
    def from_scores(
        cls,
        logprobs: Sequence[Sequence[float]],
        players: Sequence[Sequence[int]],
        *,
        echo: float = 0.0,
        others: int = 0,
    ) -> "Reading":
        """Regroup each view's scores, which are for the people, the others and "cannot tell", by role."""
        scores, people = np.array(logprobs), len(players)
        unknown = scores[:, -1] if scores.shape[1] > people + others else None
        roles = np.take_along_axis(scores, np.array(players), axis=1)
        return cls(roles, scores[:, people : people + others].mean(axis=0), unknown, echo)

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
    def signals(self) -> tuple[float, ...]:
        """The signs that the context settles the question: contrast, lead over "cannot tell", and echo."""
        assert self.unknown is not None
        return self.contrast, float(self.means.max() - self.unknown.mean()), _ECHO_SCALE * self.echo

    @property
    def agreement(self) -> float:
        """The best role's smallest lead in any view: positive if every view, taken alone, chose it."""
        rivals = np.delete(self.roles, self.best, axis=1).max(axis=1)
        if self.unknown is not None:
            rivals = np.maximum(rivals, self.unknown)
        return float((self.roles[:, self.best] - rivals).min())
