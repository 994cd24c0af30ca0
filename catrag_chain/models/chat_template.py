"""From a conversation to the text that a model reads, in which users' text is never a control token."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property, lru_cache

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Message, Prompt

# gpt-oss reasons first unless its reply is opened on the final channel.
_HARMONY_REPLY = "<|start|>assistant"
_HARMONY_FINAL = "<|channel|>final<|message|>"
# Other reasoning models' templates open the reply with a block such as `<think>`.
_OPEN_REASONING = re.compile(r"<([\w:]*think\w*)>\s*\Z")
# The day that Llama 3's template gives when it has no clock.
_SCORING_DATE = date(2024, 7, 26)
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class ChatTemplate:
    """A tokenizer's chat template, or plain text if it has none."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self.is_chat = bool(tokenizer.chat_template)
        self._controls = _control_tokens(tokenizer)

    def render(self, prompt: Prompt, *, scoring: bool = False) -> str:
        """The messages, up to where the reply begins. Only the template writes control tokens.

        Args:
            scoring: A template that gives today's date gives a fixed one, so that scores stay the same.
        """
        if not self.is_chat:
            # After worked examples, a candidate is set apart as their answers are.
            follows = scoring and not prompt.prefill and any(m.role == "assistant" for m in prompt.messages)
            return self.escape(prompt.text) + "\n\n" * follows
        turns = _alternate(prompt.messages, system=self._takes_system)
        try:
            escaped = [{"role": role, "content": self.escape(text)} for role, text in turns]
            text = self._apply(escaped, self._with_fixed_date if scoring else None)
        except TemplateError as error:
            raise InputError(f"The model's chat template refused the conversation: {error}") from error
        if reasoning := _OPEN_REASONING.search(text):
            return f"{text}\n</{reasoning[1]}>\n\n"
        return text + _HARMONY_FINAL if text.endswith(_HARMONY_REPLY) else text

    def escape(self, text: str) -> str:
        """Users' text, in a form from which the tokenizer reads no control token."""
        # Half of a surrogate pair, which JSON can carry, is no character and crashes tokenizers.
        text = defuse(text.encode(errors="replace").decode(), self._controls)
        normalizer = self._tokenizer.is_fast and self._tokenizer.backend_tokenizer.normalizer
        if not normalizer or (text.isascii() and text.replace("\n", "").isprintable()):
            return text
        # T5's tokenizer folds full-width brackets and drops control characters, which can form a token.
        normal = normalizer.normalize_str(text)
        defused = defuse(normal, self._controls)
        return text if defused == normal else defused

    def _apply(self, turns: list[dict[str, str]], template: str | None = None) -> str:
        return self._tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False, chat_template=template
        )

    @cached_property
    def _with_fixed_date(self) -> str:
        template = self._tokenizer.get_chat_template()
        return _CLOCK.sub(lambda call: repr(_SCORING_DATE.strftime(call[2])), template)

    @cached_property
    def _takes_system(self) -> bool:
        """Some templates raise on a system message, and some drop it."""
        marker = "a system message"
        try:
            return marker in self._apply(
                [{"role": "system", "content": marker}, {"role": "user", "content": "Hello"}]
            )
        except TemplateError:
            return False


def _control_tokens(tokenizer: PreTrainedTokenizerBase) -> frozenset[str]:
    """Special tokens, and added ones such as `<think>` that the template gives a meaning."""
    template = str(tokenizer.chat_template or "")
    return frozenset(
        token.content
        for token in tokenizer.added_tokens_decoder.values()
        if token.content.strip() and (token.special or token.content in template)
    )


def _alternate(messages: Sequence[Message], *, system: bool) -> list[tuple[str, str]]:
    """The shape that every template takes: an opening system turn, then user and assistant in turn."""
    turns: list[tuple[str, list[str]]] = []
    for message in messages:
        opening = system and message.role == "system" and (not turns or turns[-1][0] == "system")
        role = message.role if opening or message.role == "assistant" else "user"
        previous = turns[-1][0] if turns else None
        if role == "assistant" and previous in (None, "system"):
            turns.append(("user", []))
        if role != previous:
            turns.append((role, []))
        turns[-1][1].append(message.text)
    return [(role, "\n\n".join(texts)) for role, texts in turns]


def defuse(text: str, tokens: Iterable[str]) -> str:
    """Break every control token in the text with a space: `<|im_end|>` becomes `< |im_end|>`.

    A zero-width mark would look better, but some tokenizers delete those. A token of one character
    cannot be broken and becomes U+FFFD. All other text is unchanged.
    """
    controls = frozenset(tokens) - {""}
    if not controls:
        return text
    return _first_characters(controls).sub(
        lambda match: "\ufffd" if match[0] in controls else f"{match[0]} ", text
    )


@lru_cache(maxsize=32)
def _first_characters(tokens: frozenset[str]) -> re.Pattern[str]:
    """Matches the first character of each token, so that overlapping tokens are all found."""
    first = re.escape("".join({token[0] for token in tokens}))
    return re.compile(f"(?=[{first}])(?={'|'.join(map(re.escape, tokens))}).", re.DOTALL)
