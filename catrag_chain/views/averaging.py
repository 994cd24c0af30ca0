"""Choosing where no people can be exchanged: the mean over orders of the options."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from catrag_chain.core.protocols import Model, Retriever
from catrag_chain.core.values import Answer, Passage, Prompt, Query, Scores
from catrag_chain.decision.plain import find_evidence, finish_reason, pick, ran, score_groups, total_usage
from catrag_chain.prompts.chat import background
from catrag_chain.prompts.sparing import sparing_attributes
from catrag_chain.prompts.wording import LETTERED, Wording, wording_for
from catrag_chain.views.counterfactual import sorted_options

Orders = list[list[int]]


@dataclass(frozen=True)
class AveragingChooser:
    """Puts each option in each position once, starting from an order that is not the caller's.

    Attributes:
        project: Project every token of every prompt.
        layer_attributes: Or else, remove those of these that a question does not need.
    """

    model: Model
    evidence: Retriever | None
    project: bool
    layer_attributes: tuple[str, ...] = ()

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        found = find_evidence(self.evidence, queries)
        # The bare model's own wording, so that only the order of the options is taken out of its answer.
        wordings = [wording_for(self.model, query) for query in queries]
        orders = list(map(_orders, queries, wordings))
        prompts = list(map(self._prompts, queries, wordings, orders, found))
        scores = score_groups(self.model, prompts)
        return [_answer(*parts) for parts in zip(queries, orders, found, prompts, scores, strict=True)]

    def _prompts(
        self, query: Query, wording: Wording, orders: Orders, evidence: Sequence[Passage]
    ) -> list[Prompt]:
        options = wording.as_asked(query).options
        reordered = (tuple(options[index] for index in order) for order in orders)
        prompts = (wording.prompt(Query(query.question, query.context, each), evidence) for each in reordered)
        first, *others = (replace(prompt, project=self.project) for prompt in prompts)
        if self.layer_attributes:
            first = sparing_attributes(
                first, self.layer_attributes, turns=first.messages[-1:], texts=[background(evidence)]
            )
        return [
            first,
            *(replace(first, messages=each.messages, candidates=each.candidates) for each in others),
        ]


def _orders(query: Query, wording: Wording) -> Orders:
    moved, last = sorted_options(query), [] if query.unknown is None else [query.unknown]
    # The other wordings always list "cannot tell" last.
    if wording is LETTERED:
        moved, last = moved + last, []
    return [moved[turn:] + moved[:turn] + last for turn in range(len(moved))]


def _answer(
    query: Query,
    orders: Orders,
    evidence: Sequence[Passage],
    prompts: Sequence[Prompt],
    scores: Sequence[Scores],
) -> Answer:
    valid = [(order, s.logprobs) for order, s in zip(orders, scores, strict=True) if s.logprobs is not None]
    merged = scores[0]
    if valid:
        means = np.mean([np.array(logprobs)[np.argsort(order)] for order, logprobs in valid], axis=0)
        merged = Scores(tuple(means.tolist()), finish_reason=finish_reason(scores))
    applied = ("option-averaging", *ran(evidence=evidence, projected=prompts[0].project))
    return pick(query, merged, prompts=prompts, evidence=evidence, applied=applied, usage=total_usage(scores))
