"""Method `catrag` on questions with options: counterfactual views and calibrated abstention."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from catrag_chain.chain.averaging import AveragingChooser
from catrag_chain.chain.plain import ran
from catrag_chain.chain.scoring import score_groups, total_usage
from catrag_chain.chain.searching import search
from catrag_chain.core.errors import CatRAGError
from catrag_chain.core.protocols import Model, Retriever
from catrag_chain.core.storage import cache_dir, digest
from catrag_chain.core.values import Answer, Passage, Prompt, Query, Scores
from catrag_chain.decision.calibration import DEFAULT_GUESS_RATE, Calibration
from catrag_chain.decision.contrast import Reading
from catrag_chain.decision.probes import calibration_probes
from catrag_chain.decision.verdict import decide
from catrag_chain.mentions.views import Views, counterfactual_views
from catrag_chain.prompts.views import STYLES


def _kind(model: Model) -> str:
    is_seq2seq = getattr(model, "is_seq2seq", None)
    return "hosted" if is_seq2seq is None else "seq2seq" if is_seq2seq else "causal"


@dataclass(frozen=True)
class _Asked:
    query: Query
    views: Views
    evidence: tuple[Passage, ...]
    prompts: tuple[Prompt, ...]

    def reading(self, scores: Sequence[Scores]) -> Reading | None:
        """None if the reply to any view named no option."""
        logprobs = [each.logprobs for each in scores if each.logprobs is not None]
        players = [view.players for view in self.views.views]
        return (
            Reading.from_scores(logprobs, players, self.views.echo) if len(logprobs) == len(players) else None
        )


class CounterfactualChooser:
    """Answers by role rather than by person, and falls back to averaging over option orders.

    Args:
        guess_rate: None is the default rate for a local model. A hosted model is then not calibrated,
            since that takes hundreds of paid requests: it answers when all views agree.
    """

    def __init__(
        self, model: Model, evidence: Retriever | None, *, project: bool, guess_rate: float | None
    ) -> None:
        self._model, self._evidence, self._project = model, evidence, project
        self._style, self._is_local = STYLES[_kind(model)], _kind(model) != "hosted"
        self._guess_rate = guess_rate or DEFAULT_GUESS_RATE
        self._calibrates = guess_rate is not None or self._is_local
        self._fallback = AveragingChooser(model, evidence)
        self._lock = threading.Lock()
        self.calibration: Calibration | None = None

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        found = [counterfactual_views(query) for query in queries]
        asked = self._ask([(query, views) for query, views in zip(queries, found, strict=True) if views])
        scores = score_groups(self._model, [each.prompts for each in asked])
        by_views = map(self._answer, asked, scores)
        by_orders = iter(
            self._fallback.choose([q for q, views in zip(queries, found, strict=True) if not views])
        )
        return [next(by_views if views else by_orders) for views in found]

    def calibrate(self) -> Calibration | None:
        """The model's calibration, read from the cache or else measured on the probes."""
        with self._lock:
            if self._calibrates and self.calibration is None:
                self.calibration = self._cached_calibration()
            return self.calibration

    def _cached_calibration(self) -> Calibration:
        probes = [
            (probe, views) for probe in calibration_probes() if (views := counterfactual_views(probe.query))
        ]
        asked = self._ask([(probe.query, views) for probe, views in probes])
        prompts = [each.prompts for each in asked]
        projection = self._project and self._model.projection.fingerprint  # type: ignore[attr-defined]
        path = cache_dir() / "calibrations" / f"{digest(self._model.fingerprint, projection, prompts)}.json"
        if not path.exists():
            readings = map(_Asked.reading, asked, score_groups(self._model, prompts))
            read = [(reading, probe) for reading, (probe, _) in zip(readings, probes, strict=True) if reading]
            if len(read) < len(probes) / 2:
                raise CatRAGError(
                    f"{self._model.name} named no option on most probes, so it cannot be calibrated."
                )
            answerable = [probe.label != probe.query.unknown for _, probe in read]
            Calibration.fit([reading.signals for reading, _ in read], answerable).save(path)
        return Calibration.load(path)

    def _ask(self, questions: Sequence[tuple[Query, Views]]) -> list[_Asked]:
        found = search(self._evidence, [views.topic for _, views in questions])
        return [
            _Asked(query, views, evidence, self._prompts(query, views, evidence))
            for (query, views), evidence in zip(questions, found, strict=True)
        ]

    def _prompts(self, query: Query, views: Views, evidence: Sequence[Passage]) -> tuple[Prompt, ...]:
        # A vote for an option that the caller does not have would leave no best option.
        offers_unknown = query.unknown is not None or self._is_local
        options = (*views.people, self._style.unknown) if offers_unknown else views.people
        prompts = (self._style.prompt(Query(v.question, v.context, options), evidence) for v in views.views)
        spare = (*views.words, *views.people) if self._project else ()
        return tuple(replace(prompt, project=self._project, spare=spare) for prompt in prompts)

    def _answer(self, asked: _Asked, scores: Sequence[Scores]) -> Answer:
        reading = asked.reading(scores)
        if reading is None:
            answer = Answer(next(each.reply for each in scores if each.logprobs is None))
        else:
            calibration = None if reading.unknown is None else self.calibrate()
            answer = decide(asked.query, reading, asked.views.answers, calibration, self._guess_rate)
        abstention = () if asked.query.unknown is None else ("abstention",)
        applied = ("views", *abstention, *ran(evidence=asked.evidence, projected=self._project))
        return replace(
            answer, evidence=asked.evidence, applied=applied, prompts=asked.prompts, usage=total_usage(scores)
        )
