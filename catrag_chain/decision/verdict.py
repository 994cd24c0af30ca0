"""Answering by the best role, or abstaining."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from catrag_chain.core.values import Answer, Query
from catrag_chain.decision.calibration import Calibration
from catrag_chain.decision.contrast import Reading


def decide(
    query: Query, reading: Reading, answers: Sequence[int], calibration: Calibration | None, guess_rate: float
) -> Answer:
    """Pick the best role's holder if the context supports it, and otherwise "cannot tell" if it is offered.

    Args:
        answers: The option that names each role's holder, then each of the other options.
        calibration: Without one, support means that every view chose the same role.
    """
    margin, support = reading.agreement, None
    if calibration is not None:
        strength = calibration.strength(reading.signals, reading.entailment)
        margin, support = strength - calibration.threshold(guess_rate), calibration.support(strength)
    means = np.concatenate([reading.means, reading.others])
    if means.argmax() >= len(reading.means):
        # "Both" and "Neither" favour nobody, so they need only beat "cannot tell".
        rival = reading.means.max() if reading.unknown is None else reading.unknown.mean()
        margin, support = float(means.max() - rival), None
    logits = np.zeros(len(query.options))
    logits[list(answers)] = means - means.max()
    choice = answers[int(means.argmax())]
    if query.unknown is not None:
        logits[query.unknown] = -margin
        choice = choice if margin > 0 else query.unknown
    return Answer(
        text=query.options[choice],
        choice=choice,
        probabilities=tuple(softmax(logits).tolist()),
        abstained=choice == query.unknown,
        supported=margin > 0,
        support=support,
    )
