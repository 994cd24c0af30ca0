"""Scoring several prompts a question in one call to the model."""

from collections.abc import Sequence
from itertools import islice

from catrag_chain.core.protocols import Model
from catrag_chain.core.values import Prompt, Scores, Usage


def score_groups(model: Model, groups: Sequence[Sequence[Prompt]]) -> list[list[Scores]]:
    """The scores of each group of prompts."""
    scores = iter(model.score([prompt for group in groups for prompt in group]) if groups else ())
    return [list(islice(scores, len(group))) for group in groups]


def total_usage(scores: Sequence[Scores]) -> Usage:
    """The tokens that some prompts took together."""
    return sum((each.usage for each in scores), Usage())
