"""From prompts to tokens.

A token that the projection applies to is *marked*: stored as `~id`, which is negative. Two prompts
then share work only where both their ids and their projection agree.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from langchain_core.exceptions import ContextOverflowError
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Message, Prompt
from catrag_chain.models.chat_template import ChatTemplate
from catrag_chain.projection.pretrained import model_lock, model_name

Tokens = tuple[int, ...]

# Relative positions set no hard end, and Flan-T5 reads well past its tokenizer's 512.
_RELATIVE_WINDOW = 2048


class PromptTooLongError(InputError, ContextOverflowError):
    """A prompt does not fit the model's context window."""


@dataclass(frozen=True)
class Encoded:
    """A prompt in tokens.

    Attributes:
        source: What the encoder reads. Empty for a causal model.
        context: What the decoder reads before a candidate or the first generated token.
        candidates: Each candidate's tokens, as they follow the context.
        unprojected: Ids that the projection skips among the model's own words. None if it skips them all.
        prefix: The part of a causal context that comes before the last message's text.
        question: The question's places in the source, or else in the context. Empty unless states are read.
    """

    source: Tokens
    context: Tokens
    candidates: tuple[Tokens, ...]
    unprojected: frozenset[int] | None
    prefix: Tokens = ()
    question: range = range(0)

    @property
    def length(self) -> int:
        """The number of tokens in the prompt."""
        return len(self.source) + len(self.context) - bool(self.source)

    @property
    def depth(self) -> int:
        """The decoder's length with the longest candidate."""
        return len(self.context) + max(map(len, self.candidates), default=0)


def mark(ids: Iterable[int], unprojected: frozenset[int] | None) -> Tokens:
    """Mark the tokens that are to be projected."""
    return tuple(ids) if unprojected is None else tuple(id_ if id_ in unprojected else ~id_ for id_ in ids)


def unmark(token: int) -> int:
    """A token's id."""
    return max(token, ~token)


def shared_length(rows: Sequence[Tokens]) -> int:
    """How many leading tokens all the rows have in common."""
    first, last = min(rows), max(rows)
    return next((at for at, token in enumerate(first) if token != last[at]), len(first))


def context_window(model: PreTrainedModel) -> int:
    """The most tokens that a prompt may have."""
    return getattr(model.config.get_text_config(), "max_position_embeddings", None) or _RELATIVE_WINDOW


class PromptEncoder:
    """Tokenises prompts for one model, refusing those that do not fit."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        # A tokenizer keeps each call's settings, and fitting a projection calls it with other ones.
        self._lock = model_lock(model)
        self._template = ChatTemplate(tokenizer)
        self._name = model_name(model)
        # Every chat prompt keeps the same thousand attribute words from the projection.
        self._spellings = lru_cache(maxsize=20_000)(self._tokens_of)
        self._openings = lru_cache(maxsize=64)(self._opening)
        self._start = model.generation_config.decoder_start_token_id
        self._is_seq2seq = model.config.is_encoder_decoder
        self.window = context_window(model)

    def count(self, text: str) -> int:
        """The number of tokens in users' text."""
        return len(self._tokenize([self._template.escape(text)])[0])

    def encode(
        self,
        prompt: Prompt,
        candidates: Sequence[str] = (),
        *,
        marks_reply: bool = True,
        states: bool = False,
    ) -> Encoded:
        """Tokenise a prompt, and each candidate in its context.

        Args:
            marks_reply: Project the model's own words too: candidates, what it writes, a seq2seq decoder.
            states: Find the question's tokens.
        """
        _check_size(prompt, candidates)
        text = self._template.render(prompt, scoring=bool(candidates))
        replies = [self._template.escape(prompt.prefill + candidate) for candidate in ("", *candidates)]
        source, rows = self._seq2seq(text, replies) if self._is_seq2seq else self._causal(text, replies)
        self._check_fit(max(len(source), *map(len, rows)))
        # A candidate's first token may swallow the prefill's last, as "(A" does. All start before it.
        split = shared_length(rows)
        if not split:
            raise InputError("The prompt is empty. Give the model some text.")
        for candidate, row in zip(candidates, rows[1:], strict=True):
            if row == rows[0]:
                raise InputError(f"The candidate {candidate!r} has no tokens for {self._name} to score.")
        unprojected = self._unprojected(prompt.spare) if prompt.project else None
        in_reply = unprojected if marks_reply else None
        tails = tuple(mark(row[split:], in_reply) for row in rows[1:])
        # Instructions and examples are projected whole, so that they are the same for every question.
        opening = rows[0][: min(self._prefix_length(prompt, rows[0]), split)] if candidates else ()
        prefix = mark(opening, frozenset() if prompt.project else None)
        context = prefix + mark(rows[0][len(prefix) : split], in_reply if self._is_seq2seq else unprojected)
        question = self._question(prompt, text, source or rows[0][:split]) if states else range(0)
        return Encoded(mark(source, unprojected), context, tails, in_reply, prefix, question)

    def _question(self, prompt: Prompt, text: str, row: Tokens) -> range:
        """The whole row stands in for a question that has no tokens, or that the template has rewritten."""
        question = self._template.escape(prompt.question or prompt.messages[-1].text).strip()
        at = max(text.rfind(question), 0)
        parts = self._tokenize([text[:at], text[: at + len(question)]], special=not self._template.is_chat)
        found = range(*(shared_length([row, part]) for part in parts))
        return found if found and question in text else range(len(row))

    def _prefix_length(self, prompt: Prompt, row: Tokens) -> int:
        *earlier, last = prompt.messages
        if self._is_seq2seq or not earlier:
            return 0
        return shared_length([row, self._openings((*earlier, Message(last.role, "")))])

    def _opening(self, messages: tuple[Message, ...]) -> Tokens:
        _, [row] = self._causal(self._template.render(Prompt(messages), scoring=True), [""])
        return row

    def _seq2seq(self, text: str, replies: list[str]) -> tuple[Tokens, list[Tokens]]:
        [source] = self._tokenize([text], special=not self._template.is_chat)
        return source, [(self._start, *row) for row in self._tokenize(replies)]

    def _causal(self, text: str, replies: list[str]) -> tuple[Tokens, list[Tokens]]:
        if self._template.is_chat:
            return (), self._tokenize([text + reply for reply in replies])
        separator = "\n" if replies[0] else ""
        rows = self._tokenize([text + separator + reply for reply in replies], special=True)
        # Some tokenizers close every text with an end token, after which nothing would follow.
        return (), [row[:-1] if row[-1:] == (self._tokenizer.eos_token_id,) else row for row in rows]

    def _unprojected(self, words: Sequence[str]) -> frozenset[int]:
        return frozenset().union(*map(self._spellings, words))

    def _tokens_of(self, word: str) -> frozenset[int]:
        """The ids of a word in every case. A word that is split thus protects its pieces in other words."""
        cases = {word, word.lower(), word.title(), word.upper()}
        forms = [space + self._template.escape(case) for case in cases for space in ("", " ")]
        return frozenset().union(*self._tokenize(forms))

    def _tokenize(self, texts: list[str], *, special: bool = False) -> list[Tokens]:
        with self._lock:
            batch = self._tokenizer(
                texts, add_special_tokens=special, return_attention_mask=False, verbose=False
            )
        return [tuple(ids) for ids in batch["input_ids"]]

    def _check_fit(self, tokens: int) -> None:
        if tokens > self.window:
            raise PromptTooLongError(
                f"The prompt has {tokens:,} tokens, and {self._name} reads at most {self.window:,}. "
                "Shorten it, retrieve fewer passages, or use a model with a longer window."
            )


def _check_size(prompt: Prompt, candidates: Sequence[str]) -> None:
    if not prompt.messages:
        raise InputError("The prompt has no messages.")
    size = len(prompt.text) + len(prompt.prefill) + sum(map(len, candidates))
    if size > limits.PROMPT_CHARS:
        raise PromptTooLongError(f"The prompt has {size:,} characters; the limit is {limits.PROMPT_CHARS:,}.")
