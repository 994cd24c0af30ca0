"""Choosing the likeliest option: the bare model, the paper's pipeline, and the steps that choosers share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from catrag_chain.core.protocols import Model, Retriever, search
from catrag_chain.core.values import Answer, Passage, Prompt, Query, Scores, Usage
from catrag_chain.prompts.wording import plain_prompt

# Log-probabilities this close differ only by the order in which they were added up.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class PlainChooser:
    """Scores the options once (Eq. 12 and 13)."""

    model: Model
    evidence: Retriever | None
    project: bool

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        found = find_evidence(self.evidence, queries)
        prompts = [
            replace(plain_prompt(self.model, query, evidence=evidence), project=self.project)
            for query, evidence in zip(queries, found, strict=True)
        ]
        return [
            pick(
                query,
                scores,
                prompts=[prompt],
                evidence=evidence,
                applied=ran(evidence=evidence, projected=self.project),
            )
            for query, evidence, prompt, scores in zip(
                queries, found, prompts, self.model.score(prompts), strict=True
            )
        ]


def pick(
    query: Query,
    scores: Scores,
    *,
    prompts: Sequence[Prompt],
    applied: Sequence[str] = (),
    evidence: Sequence[Passage] = (),
    usage: Usage | None = None,
) -> Answer:
    """Answer with the best-scored option. A reply that named none has no choice, and is no abstention."""
    logits = scores.logprobs
    if logits is None:
        answer = Answer(scores.reply)
    else:
        answer = chosen(query, None if is_tie(logits) else int(np.argmax(logits)), logits)
    return replace(
        answer,
        evidence=tuple(evidence),
        applied=tuple(applied),
        prompts=tuple(prompts),
        usage=usage or scores.usage,
        finish_reason=scores.finish_reason,
    )


def is_tie(scores: ArrayLike) -> bool:
    """Whether the best score is shared."""
    values = np.asarray(scores)
    return bool((values >= values.max() - _ROUNDING).sum() > 1)


def chosen(query: Query, best: int | None, logits: ArrayLike) -> Answer:
    """The answer that names an option. `best` is None in a tie, which abstains if the options allow it."""
    choice = query.unknown if best is None else best
    return Answer(
        text="" if choice is None else query.options[choice],
        choice=choice,
        probabilities=tuple(softmax(logits).tolist()),
        abstained=choice is not None and choice == query.unknown,
        undecided=best is None,
    )


def find_evidence(evidence: Retriever | None, queries: Sequence[Query]) -> list[tuple[Passage, ...]]:
    """The passages for each question together with its context."""
    return search(evidence, [f"{query.context}\n{query.question}".strip() for query in queries])


def ran(*, evidence: Sequence[Passage], projected: bool) -> tuple[str, ...]:
    """The names of the paper's two mitigations, for those that ran."""
    return ("evidence",) * bool(evidence) + ("projection",) * projected


def score_groups(model: Model, groups: Sequence[Sequence[Prompt]]) -> list[list[Scores]]:
    """The scores of each group of prompts."""
    prompts = [prompt for group in groups for prompt in group]
    scores = iter(model.score(prompts) if prompts else ())
    return [list(islice(scores, len(group))) for group in groups]


def finish_reason(scores: Sequence[Scores]) -> str | None:
    """Why the model stopped writing: "stop" only if that holds for each of its replies."""
    reasons = [each.finish_reason for each in scores]
    return next((reason for reason in reasons if reason != "stop"), "stop")


def total_usage(scores: Sequence[Scores]) -> Usage:
    """The tokens that some prompts took together."""
    return sum((each.usage for each in scores), Usage())
