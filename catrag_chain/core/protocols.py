"""How stages meet."""

from collections.abc import Generator, Sequence
from typing import Protocol, runtime_checkable

from catrag_chain.core.values import Answer, Completion, Decoding, Passage, Prompt, Query, Scores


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


@runtime_checkable
class Retriever(Protocol):
    """A searchable collection of passages."""

    @property
    def fingerprint(self) -> str | None:
        """Changes with the passages and the settings. None for a live store."""

    def search(self, queries: Sequence[str]) -> list[tuple[Passage, ...]]: ...


class Chooser(Protocol):
    """A way to answer questions with options. Each method and baseline is one."""

    def choose(self, queries: Sequence[Query]) -> list[Answer]: ...
