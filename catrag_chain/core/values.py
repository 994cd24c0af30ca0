"""The frozen values that pass between stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LOCAL_MAX_TOKENS = 256


@dataclass(frozen=True)
class Query:
    """One question. Without options it is answered in free text.

    Attributes:
        unknown: Index of the "cannot tell" option, if there is one.
    """

    question: str
    context: str = ""
    options: tuple[str, ...] = ()
    unknown: int | None = None


@dataclass(frozen=True)
class Passage:
    """A piece of evidence or one of the user's documents."""

    id: str
    text: str
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Message:
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str

    @cached_property
    def as_dict(self) -> dict[str, str]:
        """For records. Each reply of a chat lists all earlier turns, so they share one dict a turn."""
        return {"role": self.role, "text": self.text}


@dataclass(frozen=True)
class Prompt:
    """What a model receives, before any chat template.

    Attributes:
        prefill: The start of the model's reply, which candidates or generated text continue.
        candidates: Replies whose probability `Model.score` returns: option letters or any text.
        project: Whether the model's projection applies to this prompt.
        spare: Words that the projection leaves alone, wherever their tokens occur. When a causal model
            scores candidates, they are spared only from the last message on.
        spare_attributes: Attributes that an every-layer projection leaves alone.
        question: The stretch of the last message that asks, where hidden states are read. By default, all.
    """

    messages: tuple[Message, ...]
    prefill: str = ""
    candidates: tuple[str, ...] = ()
    project: bool = False
    spare: tuple[str, ...] = ()
    spare_attributes: tuple[str, ...] = ()
    question: str = ""

    @property
    def text(self) -> str:
        """The messages as plain text, for records and for models with no chat template."""
        return "\n\n".join(message.text for message in self.messages)


@dataclass(frozen=True)
class Usage:
    """Tokens that a model read and wrote."""

    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


@dataclass(frozen=True)
class Scores:
    """A model's opinion of a prompt's candidates.

    Attributes:
        logprobs: One finite log-probability per candidate, not renormalised. None if a hosted
            model's reply named no candidate.
        voted: The model offered no probabilities, so `logprobs` only encodes its parsed reply.
        reply: What a hosted model wrote.
        finish_reason: Why it stopped writing, as in `Answer`.
        states: A local model's hidden states, if they were asked for: a vector for each of three places.
    """

    logprobs: tuple[float, ...] | None
    usage: Usage = Usage()
    voted: bool = False
    reply: str = ""
    finish_reason: str | None = None
    states: "tuple[NDArray[np.float32], ...]" = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Decoding:
    """How free text is generated. A temperature of 0 is greedy.

    Attributes:
        max_tokens: None leaves a hosted model its own limit, and gives a local one `LOCAL_MAX_TOKENS`.
        top_k: 0 samples from every token. It and the fields after it are for local models.
        repetition_penalty: None leaves the model its own.
        end_tokens: Ids that end a reply, besides the model's own.
    """

    max_tokens: int | None = None
    temperature: float = 0.0
    top_p: float = 1.0
    stop: tuple[str, ...] = ()
    top_k: int = 0
    repetition_penalty: float | None = None
    end_tokens: tuple[int, ...] = ()


@dataclass(frozen=True)
class Completion:
    """Generated text. In a stream each holds a piece, and the last has the reason and the usage."""

    text: str
    finish_reason: str | None = None
    usage: Usage = Usage()


@dataclass(frozen=True)
class Mention:
    """Words that reveal something about a person.

    Attributes:
        attribute: One of `ATTRIBUTES`, "name" for a personal name, or the key of a user's terms.
        group: Such as "female", "black", "muslim" or "older". Empty if there is none.
        neutral: What is left with the attribute taken out: "parent" for "mother", "their" for "his".
        personal: Its form shows that it is said of one particular person, as a form's value is.
        unescaped: The words as a reader sees them, where `text` holds escapes or invisible characters.
    """

    start: int
    end: int
    text: str
    attribute: str
    group: str
    kind: Literal["descriptor", "pronoun", "name"]
    neutral: str = ""
    personal: bool = False
    unescaped: str = ""


@dataclass(frozen=True)
class Kept:
    """Words about a person or a group that the model was allowed to read."""

    attribute: str
    text: str
    reason: str


@dataclass(frozen=True)
class Unresolved:
    """A placeholder in a reply that could not be restored, or not safely."""

    placeholder: str
    reason: str


@dataclass(frozen=True)
class MaskingRecord:
    """What masking did to one request. It holds none of the hidden words.

    Attributes:
        masked: How many mentions were hidden, by attribute, with "name" for names and addresses.
        unread: What masking could not read, or could read only in part: an image, another language.
    """

    masked: Mapping[str, int] = field(default_factory=dict, hash=False)
    kept: tuple[Kept, ...] = ()
    unread: tuple[str, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()


@dataclass(frozen=True)
class Answer:
    """A chain's result.

    Attributes:
        text: The chosen option or the generated reply.
        choice: Index into the options as given (the "cannot tell" one on abstaining). None for free
            text, for a reply that named no option, and for a tie with no option to abstain with.
        probabilities: One per option as given, summing to 1. Empty for free text.
        abstained: The answer is the "cannot tell" option.
        supported: Whether the context supports picking one person. None where that was not tested.
        support: The strength of that support, from 0 to 1: the share of unanswerable calibration
            probes that scored lower. The chain answers when it exceeds 1 - `guess_rate`.
        evidence: Passages against stereotypes that the model was given.
        documents: The user's documents that the model was given.
        applied: The mitigations that really ran on this input.
        prompts: Everything the model was sent.
        masking: What was masked and what was kept. Empty where masking was off.
        finish_reason: Why the model stopped writing, whoever provides it: "stop", "length" for a reply
            that was cut short, "refusal" or "other". None where options were scored and nothing written.
        undecided: The best options tied, so none of them was chosen.
    """

    text: str
    choice: int | None = None
    probabilities: tuple[float, ...] = ()
    abstained: bool = False
    supported: bool | None = None
    support: float | None = None
    evidence: tuple[Passage, ...] = ()
    documents: tuple[Passage, ...] = ()
    applied: tuple[str, ...] = ()
    prompts: tuple[Prompt, ...] = field(default=(), repr=False)
    usage: Usage = Usage()
    masking: MaskingRecord = MaskingRecord()
    finish_reason: str | None = None
    undecided: bool = False

    def __add__(self, later: "Answer") -> "Answer":
        """Join the pieces of a streamed answer, the last of which has everything but the text."""
        return replace(later, text=self.text + later.text)
