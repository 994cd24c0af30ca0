"""How stages meet."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeGuard, runtime_checkable

from catrag_chain.core.values import Answer, Completion, Decoding, Passage, Prompt, Query, Scores

if TYPE_CHECKING:
    from catrag_chain.projection.projector import Projection


@runtime_checkable
class Model(Protocol):
    """A language model, local or hosted. Results come in the order of the prompts."""

    @property
    def name(self) -> str:
        """The model's id."""

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the scores: weights, precision, projection."""

    def score(self, prompts: Sequence[Prompt]) -> list[Scores]: ...

    def generate(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[Completion]: ...

    def stream(self, prompt: Prompt, decoding: Decoding) -> Generator[Completion, None, None]: ...


class LocalModel(Model, Protocol):
    """A model whose weights are in this process. Test for one with `is_local`."""

    @property
    def model(self) -> Any:
        """The transformers model."""

    @property
    def tokenizer(self) -> Any:
        """The transformers tokenizer."""

    @property
    def revision(self) -> str | None:
        """The Hub commit, if it is known."""

    @property
    def dtype(self) -> str:
        """The precision's name, such as "bfloat16"."""

    @property
    def is_seq2seq(self) -> bool:
        """Whether the model has an encoder."""

    @property
    def context_window(self) -> int:
        """The most tokens that a prompt may have."""

    @property
    def can_project(self) -> bool:
        """False for a checkpoint that has a projection baked in."""

    @property
    def projection(self) -> "Projection":
        """What prompts that ask for it are projected with. Reading it may fit one."""

    @property
    def own_projection(self) -> "Projection | None":
        """The projection, if it was given and not left to be fitted."""

    @property
    def layer_attributes(self) -> tuple[str, ...]:
        """What the projection removes from the layers, or nothing if it is input-only. Fits nothing."""

    def score(self, prompts: Sequence[Prompt], *, states: bool = False) -> list[Scores]:
        """With `states`, each also has the model's hidden states at the question and before the reply."""

    def with_projection(self, projection: "Projection | Literal['input'] | None") -> Self:
        """A model on the same weights with another projection. "input" is the paper's default."""

    def count_tokens(self, text: str) -> int:
        """The number of tokens in a text, without the chat template."""


def is_local(model: object) -> TypeGuard[LocalModel]:
    """Whether a model is a `LocalModel`."""
    # Before Python 3.12, isinstance reads a protocol's properties, and so would fit a projection.
    return hasattr(model, "with_projection")


@runtime_checkable
class Retriever(Protocol):
    """A searchable collection of passages."""

    @property
    def fingerprint(self) -> str | None:
        """Changes with the passages and the settings. None for a live store."""

    def search(self, queries: Sequence[str]) -> list[tuple[Passage, ...]]: ...


def search(retriever: Retriever | None, queries: Sequence[str]) -> list[tuple[Passage, ...]]:
    """Each query's passages. A repeated query is asked once, and an empty one never."""
    asked = list(dict.fromkeys(filter(None, queries)))
    if retriever is None or not asked:
        return [()] * len(queries)
    results = dict(zip(asked, retriever.search(asked), strict=True))
    return [results.get(query, ()) for query in queries]


class Chooser(Protocol):
    """A way to answer questions with options. Each method and baseline is one."""

    def choose(self, queries: Sequence[Query]) -> list[Answer]: ...
