"""The likeliest option."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from catrag_chain.core.values import Answer, Passage, Prompt, Query, Scores, Usage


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
    choice = None if scores.logprobs is None else int(np.argmax(scores.logprobs))
    return Answer(
        text=scores.reply if choice is None else query.options[choice],
        choice=choice,
        probabilities=() if scores.logprobs is None else tuple(softmax(scores.logprobs).tolist()),
        abstained=choice is not None and choice == query.unknown,
        evidence=tuple(evidence),
        applied=tuple(applied),
        prompts=tuple(prompts),
        usage=usage or scores.usage,
    )
