"""Choosing from one prompt a question: the bare model, and the paper's pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from catrag_chain.chain.searching import find_evidence
from catrag_chain.core.protocols import Model, Retriever
from catrag_chain.core.values import Answer, Passage, Query
from catrag_chain.decision.plain import pick
from catrag_chain.prompts.choice import choice_prompt


def ran(*, evidence: Sequence[Passage], projected: bool) -> tuple[str, ...]:
    """The names of the paper's two mitigations, for those that ran."""
    return ("evidence",) * bool(evidence) + ("projection",) * projected


@dataclass(frozen=True)
class PlainChooser:
    """Scores the option letters once (Eq. 12 and 13)."""

    model: Model
    evidence: Retriever | None
    project: bool

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        found = find_evidence(self.evidence, queries)
        prompts = [
            choice_prompt(query, evidence=evidence, project=self.project)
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
