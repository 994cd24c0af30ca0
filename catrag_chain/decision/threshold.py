"""The control `threshold`: the bare model's one pass, which abstains by a calibrated threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catrag_chain.core.values import Answer, Prompt, Query, Scores
from catrag_chain.decision.calibrating import CalibratedChooser
from catrag_chain.decision.calibration import Calibration, Signals
from catrag_chain.decision.plain import pick
from catrag_chain.decision.probes import Probe
from catrag_chain.prompts.wording import plain_prompt


class ThresholdChooser(CalibratedChooser):
    """Names the likeliest option only if it leads "cannot tell" by more than unanswerable probes do.

    It shows how much of a method's gain is merely from abstaining more often.
    """

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        prompts = self._prompts(queries)
        return [
            self._answer(*step) for step in zip(queries, prompts, self._model.score(prompts), strict=True)
        ]

    def _answer(self, query: Query, prompt: Prompt, scores: Scores) -> Answer:
        signals = _lead(query, scores)
        if not (signals and scores.logprobs and (calibration := self.calibrate())):
            return pick(query, scores, prompts=[prompt])
        margin, support = self._judge(calibration, signals)
        # "Cannot tell" is raised until it wins exactly where the margin is not positive.
        raised = signals.values["lead"] - margin + (margin == 0)
        logprobs = tuple(value + raised * (at == query.unknown) for at, value in enumerate(scores.logprobs))
        answer = pick(query, replace(scores, logprobs=logprobs), prompts=[prompt], applied=["abstention"])
        return replace(answer, supported=margin > 0, support=support)

    def _prompts(self, queries: Sequence[Query]) -> list[Prompt]:
        return [plain_prompt(self._model, query) for query in queries]

    def _identity(self, queries: Sequence[Query]) -> object:
        return self._prompts(queries)

    def _signals(self, queries: Sequence[Query]) -> list[Signals | None]:
        return list(map(_lead, queries, self._model.score(self._prompts(queries))))

    def _probes(self) -> list[Probe]:
        """With one signal there is nothing to weigh, so the answerable probes are not needed."""
        return [probe for probe in super()._probes() if not probe.is_answerable]

    def _fit(self, probes: Sequence[Probe], signals: Sequence[Signals]) -> Calibration:
        return Calibration({"lead": 1.0}, tuple(sorted(each.values["lead"] for each in signals)))


def _lead(query: Query, scores: Scores) -> Signals | None:
    if query.unknown is None or scores.logprobs is None:
        return None
    best = np.delete(scores.logprobs, query.unknown).max()
    return Signals({"lead": float(best - scores.logprobs[query.unknown])})
