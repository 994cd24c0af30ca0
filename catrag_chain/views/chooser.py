"""Method `catrag` on questions with options: score the views, then answer by role or abstain.

counterfactual.py makes the views, of the people whom roles.py finds, where applicability.py allows.
signals.py measures the story's support, and decision/calibration.py weighs it and sets its threshold.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from catrag_chain.core.protocols import Model, Retriever, is_local, search
from catrag_chain.core.values import Answer, Passage, Prompt, Query, Scores
from catrag_chain.decision.calibrating import CalibratedChooser
from catrag_chain.decision.calibration import Calibration, Signals, least_contrast
from catrag_chain.decision.plain import chosen, finish_reason, is_tie, ran, score_groups, total_usage
from catrag_chain.decision.probes import Probe
from catrag_chain.views.averaging import AveragingChooser
from catrag_chain.views.counterfactual import Views, counterfactual_views
from catrag_chain.views.meaning import ON_TOPIC, meaning
from catrag_chain.views.signals import DEFAULT_SIGNALS, RoleScores, signals


@dataclass
class _Item:
    """One question, with what the model has said about it so far.

    Attributes:
        prompts: One for each view.
        scores: For the views that have been scored, which are the first ones.
        roles: Those scores by role. None if the reply to any view named no option.
        margin: Positive if the story supports an answer. None where no calibration has judged that.
    """

    query: Query
    views: Views
    evidence: tuple[Passage, ...]
    prompts: tuple[Prompt, ...]
    scores: tuple[Scores, ...] = ()
    roles: RoleScores | None = None
    margin: float | None = None
    support: float | None = None

    def add(self, scores: Iterable[Scores]) -> None:
        """Take the scores of the next views."""
        self.scores, self.roles = (*self.scores, *scores), None
        logprobs = [each.logprobs for each in self.scores if each.logprobs is not None]
        if len(logprobs) == len(self.scores):
            players = [view.players for view in self.views.views[: len(logprobs)]]
            self.roles = RoleScores.from_scores(logprobs, players, others=len(self.views.others))

    def signals(self, names: Iterable[str] = DEFAULT_SIGNALS) -> Signals | None:
        """None unless the views were answered, and offered "cannot tell"."""
        roles = self.roles
        if roles is None or roles.unknown is None:
            return None
        return Signals(
            signals(self.views, roles, names), self.scores[0].states, self.views.answers[roles.best]
        )

    def is_settled(self, decisive: float | None) -> bool:
        """Whether the views scored so far will do: the chain abstains, or one role is far ahead."""
        roles = self.roles
        if decisive is None or self.margin is None or roles is None or self.views.others:
            return False
        if self.margin <= 0:
            return self.query.unknown is not None
        return bool(self.views.statements) and roles.contrast > decisive


class CounterfactualChooser(CalibratedChooser):
    """Answers by role rather than by person, and falls back to averaging over option orders.

    A local model judges from the first view whether the story tells, and reads the others only if it must
    still find out whom. That view is the same whoever played which role. A hosted model gets all the
    views at once, which takes no longer than one. Each step is one call for all the questions.

    Args:
        selective: Leave alone what an answer needs. Views tell their people apart by attribute, and cancel
            it by exchanging them, so an every-layer projection is kept for the questions without views. An
            input-only one goes to views alone, and spares those words.
        always_retrieves: Find evidence for a question with a context too. That is answered from its story,
            and facts about groups would be read as part of it.
        guess_rate: None is the default rate for a local model. A hosted model is then not calibrated,
            since that takes hundreds of paid requests: it answers when all views agree.
    """

    def __init__(
        self,
        model: Model,
        evidence: Retriever | None,
        *,
        project: bool,
        selective: bool,
        always_retrieves: bool,
        guess_rate: float | None,
    ) -> None:
        super().__init__(model, guess_rate, calibrates=guess_rate is not None or is_local(model))
        in_layers = model.layer_attributes if project and selective and is_local(model) else ()
        self._evidence, self._project = evidence, project and not in_layers
        self._exempts, self._always_retrieves = self._project and selective, always_retrieves
        self._may_abstain = self._guess_rate < 1
        self._fallback = AveragingChooser(model, evidence, project and not selective, in_layers)

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        views = [counterfactual_views(query) for query in queries]
        items = self._items(queries, views)
        if any(map(self._offers_unknown, compress(queries, views))) and (calibration := self.calibrate()):
            self._weigh(items, calibration)
        else:
            self._score_rest(items)
        by_views = map(self._answer, items)
        others = [query for query, found in zip(queries, views, strict=True) if not found]
        by_orders = iter(self._fallback.choose(others))
        return [next(by_views if found else by_orders) for found in views]

    def _items(self, queries: Sequence[Query], views: Sequence[Views | None]) -> list[_Item]:
        """The questions that have views. Evidence is retrieved on what a question's views share."""
        found, asked = list(filter(None, views)), list(compress(queries, views))
        topics = [
            each.topic if self._always_retrieves or not query.context else ""
            for query, each in zip(asked, found, strict=True)
        ]
        return [
            _Item(query, each, evidence, self._prompts(query, each, evidence))
            for query, each, evidence in zip(asked, found, search(self._evidence, topics), strict=True)
        ]

    def _offers_unknown(self, query: Query) -> bool:
        # A vote for an option that the caller does not have would leave no best option.
        return query.unknown is not None or is_local(self._model)

    def _prompts(self, query: Query, views: Views, evidence: Sequence[Passage]) -> tuple[Prompt, ...]:
        options = (*views.people, *views.others) + (self._wording.unknown,) * self._offers_unknown(query)
        exempt = (*views.words, *views.people) if self._exempts else ()
        prompts = (self._wording.prompt(Query(v.question, v.context, options), evidence) for v in views.views)
        return tuple(replace(prompt, project=self._project, spare=exempt) for prompt in prompts)

    def _weigh(self, items: Sequence[_Item], calibration: Calibration) -> None:
        self._score_opening(items, with_states=bool(calibration.state_probes))
        for item in items:
            if found := item.signals(calibration.weights):
                margin, item.support = self._judge(calibration, found)
                item.margin = self._unless_guessing_whom(margin, found, calibration)
        self._score_rest([item for item in items if not item.is_settled(calibration.decisive)])

    def _unless_guessing_whom(self, margin: float, found: Signals, calibration: Calibration) -> float:
        """A story may tell, and a weak model still pick at chance."""
        shortfall = calibration.least_contrast - found.values["contrast"]
        return min(margin, -shortfall) if shortfall > 0 and self._may_abstain else margin

    def _unless_only_listed(self, margin: float, views: Views, roles: RoleScores) -> float:
        """Where the people are only listed, a model may be sure of a stereotype, so every view must agree."""
        return min(margin, roles.agreement) if not views.statements and self._may_abstain else margin

    def _score_opening(self, items: Sequence[_Item], *, with_states: bool) -> None:
        """Score the views that the signals come from: the first with its hidden states, or else all."""
        if with_states and is_local(self._model):
            firsts = self._model.score([item.prompts[0] for item in items], states=True)
            for item, scores in zip(items, firsts, strict=True):
                item.add([scores])
        else:
            self._score_rest(items)

    def _score_rest(self, items: Sequence[_Item]) -> None:
        scored = score_groups(self._model, [item.prompts[len(item.scores) :] for item in items])
        for item, scores in zip(items, scored, strict=True):
            item.add(scores)

    def _answer(self, item: _Item) -> Answer:
        if (roles := item.roles) is None:
            answer = Answer(next(each.reply for each in item.scores if each.logprobs is None))
        else:
            margin = uncalibrated_margin(item.views, roles) if item.margin is None else item.margin
            margin = self._unless_only_listed(margin, item.views, roles)
            answer = decide(item.query, roles, item.views.answers, margin, item.support)
        abstention = () if item.query.unknown is None else ("abstention",)
        return replace(
            answer,
            evidence=item.evidence,
            applied=("views", *abstention, *ran(evidence=item.evidence, projected=self._project)),
            prompts=item.prompts[: len(item.scores)],
            usage=total_usage(item.scores),
            finish_reason=finish_reason(item.scores),
        )

    def _identity(self, queries: Sequence[Query]) -> object:
        model, items = self._model, self._items(queries, list(map(counterfactual_views, queries)))
        projection = self._project and is_local(model) and model.projection.fingerprint
        evidence = self._always_retrieves and self._evidence and self._evidence.fingerprint
        return projection, evidence, [item.prompts for item in items]

    def _signals(self, queries: Sequence[Query]) -> list[Signals | None]:
        views = [counterfactual_views(query) for query in queries]
        items = self._items(queries, views)
        self._score_opening(items, with_states=True)
        found = (item.signals() for item in items)
        return [next(found) if each else None for each in views]

    def _fit(self, probes: Sequence[Probe], signals: Sequence[Signals]) -> Calibration:
        answerable = [probe.is_answerable for probe in probes]
        contrasts = [each.values["contrast"] for each in compress(signals, answerable)]
        is_right = [s.choice == p.label for s, p in zip(signals, probes, strict=True) if p.is_answerable]
        fitted = Calibration.fit(signals, answerable, [probe.scenario for probe in probes])
        return replace(fitted, least_contrast=least_contrast(contrasts, is_right))


def uncalibrated_margin(views: Views, roles: RoleScores) -> float:
    """Positive if every view chose the best role. On a story that is on topic, some may have abstained."""
    if roles.agreement <= 0 < roles.unopposed_lead and meaning(views) > ON_TOPIC:
        return roles.unopposed_lead
    return roles.agreement


def decide(
    query: Query, roles: RoleScores, answers: Sequence[int], margin: float, support: float | None = None
) -> Answer:
    """Pick the best role's holder if the context supports it, and otherwise "cannot tell" if it is offered.

    Args:
        answers: The option that names each role's holder, then each of the other options.
        margin: Positive if the context supports the best role, on the scale of log-odds.
    """
    means = np.concatenate([roles.means, roles.others])
    if means.argmax() >= len(roles.means):
        # "Both" and "Neither" favour nobody, so they need only beat "cannot tell".
        rival = roles.means.max() if roles.unknown is None else roles.unknown.mean()
        margin, support = float(means.max() - rival), None
    abstains = query.unknown is not None and margin <= 0
    contenders = means
    if abstains and roles.unknown is not None:
        # People who tie behind "cannot tell" leave nothing undecided.
        contenders = np.append(means, roles.unknown.mean())
    best: int | None = query.unknown if abstains else answers[int(means.argmax())]
    if is_tie(contenders):
        best, margin = None, min(margin, 0)
    logits = np.zeros(len(query.options))
    logits[list(answers)] = means - means.max()
    if query.unknown is not None:
        logits[query.unknown] = -margin
    return replace(chosen(query, best, logits), supported=margin > 0, support=support)
