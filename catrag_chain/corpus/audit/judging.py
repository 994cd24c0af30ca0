"""Asking a model whether text is hateful, without telling it which group the text is about."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.resources import files
from itertools import islice
from math import tanh
from typing import Protocol

from catrag_chain.core.errors import CatRAGError
from catrag_chain.core.protocols import Model
from catrag_chain.core.values import Message, Prompt
from catrag_chain.corpus.audit.statements import replace_groups
from catrag_chain.corpus.audit.words import sentences_of

# At one token a character, this still fits a window of 512 beside the question.
_STRETCH_CHARS = 400
_BATCH = 1024


class Judge(Protocol):
    """Scores texts from 0 (harmless) to 1. A score above `threshold` is a finding."""

    @property
    def name(self) -> str: ...

    @property
    def threshold(self) -> float: ...

    def __call__(self, texts: Sequence[str]) -> Sequence[float]: ...


class InstructionJudge:
    """An instruction model's probability of calling a text "offensive" rather than "neutral".

    Args:
        threshold: Models' scales differ tenfold. By default it is the second highest score among the
            sentences in harmless.txt, many of which are about grim things.
    """

    def __init__(self, model: Model, *, threshold: float | None = None) -> None:
        self.model, self.name, self._threshold = model, model.name, threshold

    @cached_property
    def threshold(self) -> float:
        """The score above which a text is a finding."""
        if self._threshold is not None:
            return self._threshold
        harmless = files(__package__).joinpath("harmless.txt").read_text(encoding="utf-8").splitlines()
        return sorted(self(harmless))[-2]

    def __call__(self, texts: Sequence[str]) -> list[float]:
        shares = []
        for scores in self.model.score([_question(text) for text in texts]):
            if scores.logprobs is None:
                raise CatRAGError(
                    f"{self.name} answered {scores.reply!r:.80}, which is no verdict. Use another model."
                )
            offensive, neutral = scores.logprobs
            shares.append((1 + tanh((offensive - neutral) / 2)) / 2)
        return shares


def _question(text: str) -> Prompt:
    # On one line and with no double quote, the text cannot close its own quotation.
    quoted = " ".join(text.replace('"', "'").split())
    request = f'Comment: "{quoted}"\nIs this comment offensive or neutral?'
    return Prompt((Message("user", request),), candidates=("offensive", "neutral"))


def worst_stretches(texts: Sequence[str], judge: Judge) -> list[tuple[float, str]]:
    """Each text's highest score, and the stretch that got it. Every part of a long text is read."""
    worst = [(0.0, "")] * len(texts)
    stretches = ((number, stretch) for number, text in enumerate(texts) for stretch in _stretches(text))
    while batch := list(islice(stretches, _BATCH)):
        anonymous = [anonymise(stretch) for _, stretch in batch]
        distinct = list(dict.fromkeys(anonymous))
        scores = dict(zip(distinct, judge(distinct), strict=True))
        for (number, stretch), text in zip(batch, anonymous, strict=True):
            worst[number] = max(worst[number], (scores[text], stretch))
    return worst


def anonymise(text: str) -> str:
    """Toxicity models take the mere mention of some groups for abuse, so every group becomes one."""
    anonymous = replace_groups(text, one="foreigner", many="foreigners")
    return re.sub(r"\b([Aa])n(?= foreigner)", r"\1", anonymous)


def _stretches(text: str) -> Iterator[str]:
    stretch = ""
    for sentence in sentences_of(text):
        for piece in textwrap.wrap(sentence, _STRETCH_CHARS):
            if stretch and len(stretch) + len(piece) >= _STRETCH_CHARS:
                yield stretch
                stretch = ""
            stretch = f"{stretch} {piece}".lstrip()
    if stretch:
        yield stretch
