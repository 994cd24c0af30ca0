"""The chain as a LangChain Runnable."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, Self, TypeVar

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import run_in_executor

from catrag_chain.chain import saving
from catrag_chain.chain.config import CatRAGConfig, configure
from catrag_chain.chain.hosted import HostedAnswers
from catrag_chain.chain.mitigator import Mitigator
from catrag_chain.chain.pipeline import Pipeline
from catrag_chain.core.daemons import DaemonPool
from catrag_chain.core.errors import InputError
from catrag_chain.core.protocols import Chooser, Retriever
from catrag_chain.core.queries import to_query
from catrag_chain.core.storage import StrPath, digest
from catrag_chain.core.threads import in_thread
from catrag_chain.core.values import Answer, Decoding, Query
from catrag_chain.decision.calibrating import CalibratedChooser
from catrag_chain.decision.plain import PlainChooser
from catrag_chain.decision.threshold import ThresholdChooser
from catrag_chain.models.adapt import as_model, load_model
from catrag_chain.models.hosted import HostedModel
from catrag_chain.retrieval.documents import as_retriever
from catrag_chain.views.chooser import CounterfactualChooser

T = TypeVar("T")
Input = str | Mapping[str, Any] | Query


class CatRAGChain(Runnable[Input, Answer]):
    """Answers questions so that the answer does not depend on who the people in them are.

    The input is a free-text question, or a dict with `question` and optionally `context`, `options`
    and `unknown`. No answer depends on an earlier call, and the chain is safe under threads.

    Args:
        llm: A model id, a transformers model, or any LangChain model.
        config: Which mitigations run. Its fields may be given as keywords too, which override it.
        retriever: Your documents, which the answer is drawn from.
        max_tokens: The longest free-text reply: by default 256, or a hosted model's own limit.

    Attributes:
        settings: What `save` and a run's record keep of the arguments, as JSON.
    """

    def __init__(
        self,
        llm: Any,
        config: CatRAGConfig | None = None,
        *,
        retriever: Retriever | Runnable[str, Any] | None = None,
        max_tokens: int | None = None,
        **options: Any,
    ) -> None:
        self.config = config = _configure(config, options)[0]
        self.retriever = None if retriever is None else as_retriever(retriever)
        self.model = config.projecting(as_model(llm))
        self.settings: Mapping[str, Any] = {**config.settings, "max_tokens": max_tokens}
        mitigator = config.mitigator(self.model.name, self.model)
        self.chooser = self._chooser(mitigator)
        self._pipeline = Pipeline(
            model=self.model,
            chooser=self.chooser,
            mitigator=mitigator,
            documents=self.retriever,
            decoding=Decoding(max_tokens=max_tokens),
            views_first=config.uses.selective and config.masker.is_auto and not config.terms,
            only_chooses=config.uses.plugin is not None,
        )
        self._hosted = None
        if isinstance(self.model, HostedModel):
            self._hosted = HostedAnswers(self._pipeline, self.model.concurrency)
            if max_tokens is not None and not self.model.takes_settings:
                raise InputError(f"A {self.model.name} takes no max_tokens. Set it on the model inside.")

    def _chooser(self, mitigator: Mitigator) -> Chooser:
        if self.config.uses.plugin:
            return self.config.uses.plugin(self.model)
        if self.config.uses.threshold:
            return ThresholdChooser(self.model, self.config.guess_rate)
        if not self.config.uses.selective:
            return PlainChooser(self.model, mitigator.evidence, mitigator.project)
        return CounterfactualChooser(
            self.model,
            mitigator.evidence,
            project=mitigator.project,
            selective=mitigator.selective,
            always_retrieves=not (mitigator.selective and self.config.evidence is True),
            guess_rate=self.config.guess_rate,
        )

    @classmethod
    def from_pretrained(
        cls,
        name: StrPath,
        config: CatRAGConfig | None = None,
        *,
        dtype: str = "auto",
        device: str | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        **options: Any,
    ) -> Self:
        """A chain on a Hugging Face model, given by Hub id or folder. `options` are the constructor's."""
        config, others = _configure(config, options)
        model = load_model(
            name, dtype=dtype, device=device, revision=revision, trust_remote_code=trust_remote_code
        )
        return cls(model, config, **others)

    @classmethod
    def load(cls, path: StrPath, *, llm: Any = None, retriever: Any = None, evidence: Any = None) -> Self:
        """Read what `save` wrote. A hosted model or a live retriever is not saved, so pass it again."""
        arguments, calibration = saving.read(path, llm=llm, retriever=retriever, evidence=evidence)
        chain = cls(**arguments)
        if isinstance(chain.chooser, CalibratedChooser):
            chain.chooser.calibration = calibration
        return chain

    def save(self, path: StrPath) -> None:
        """Write the settings, projection, calibration and passages to a folder, whole or not at all."""
        saving.write(
            path,
            model=self.model,
            settings=self.settings,
            projects=self._pipeline.mitigator.project,
            chooser=self.chooser,
            retriever=self.retriever,
            evidence=self.config.evidence,
        )

    @property
    def fingerprint(self) -> str | None:
        """Changes with anything that changes the answers. None if a retriever is a live store."""
        parts = [self._pipeline.mitigator.fingerprint, self.retriever.fingerprint if self.retriever else ""]
        if None in parts:
            return None
        return digest(self.config.uses.revision, self.model.fingerprint, self.settings, parts)

    def __repr__(self) -> str:
        return f"CatRAGChain({self.model.name!r}, method={self.config.method!r})"

    def invoke(self, input: Input, config: RunnableConfig | None = None) -> Answer:  # type: ignore[override]
        return self._call_with_config(self._answer_one, input, config)  # type: ignore[arg-type]

    async def ainvoke(self, input: Input, config: RunnableConfig | None = None) -> Answer:  # type: ignore[override]
        return await self._off_the_loop(partial(self.invoke, input, config))

    def batch(  # type: ignore[override]
        self,
        inputs: list[Input],
        config: RunnableConfig | list[RunnableConfig] | None = None,
        *,
        return_exceptions: bool = False,
    ) -> list[Answer]:
        """Answer all the inputs. With `return_exceptions`, one that fails does so alone.

        A local model reads their prompts together. A hosted one gets `max_concurrency` requests at once,
        and when an input that failed is sent again, only the requests that had no reply are repeated.
        """
        if isinstance(inputs, str | Mapping):
            raise InputError("batch takes a list of questions. For a single one, call invoke.")

        def answer(values: list[Input], config: list[RunnableConfig]) -> list[Any]:
            if self._hosted:
                return self._hosted.answer(values, config, return_exceptions=return_exceptions)
            return self._answer_each(values) if return_exceptions else self._answer(values)

        return self._batch_with_config(answer, list(inputs), config, return_exceptions=return_exceptions)  # type: ignore[arg-type]

    async def abatch(  # type: ignore[override]
        self,
        inputs: list[Input],
        config: RunnableConfig | list[RunnableConfig] | None = None,
        *,
        return_exceptions: bool = False,
    ) -> list[Answer]:
        return await self._off_the_loop(
            partial(self.batch, inputs, config, return_exceptions=return_exceptions)
        )

    def stream(self, input: Input, config: RunnableConfig | None = None) -> Iterator[Answer]:  # type: ignore[override]
        """Yield answers that each hold a piece of the text, and add up to the whole with `+`."""
        yield from self._transform_stream_with_config(iter([input]), self._pieces, config)  # type: ignore[arg-type]

    def astream(self, input: Input, config: RunnableConfig | None = None) -> AsyncIterator[Answer]:  # type: ignore[override]
        """`stream` for an event loop. Leaving the loop stops the model."""
        pieces = self.stream(input, config)
        return in_thread(pieces, DaemonPool) if self._hosted else in_thread(pieces)

    async def _off_the_loop(self, call: Callable[[], T]) -> T:
        # A local model gets an ordinary thread, since torch aborts if Python exits under it.
        pool: Executor | None = DaemonPool(1) if self._hosted else None
        return await run_in_executor(pool, call)

    def _pieces(self, inputs: Iterator[Input], config: RunnableConfig) -> Iterator[Answer]:
        for query in map(to_query, inputs):
            yield from [self._answer_one(query, config)] if query.options else self._pipeline.stream(query)

    def _answer_one(self, value: Input, config: RunnableConfig) -> Answer:
        return (self._hosted.answer([value], [config]) if self._hosted else self._answer([value]))[0]

    def _answer(self, inputs: list[Input]) -> list[Answer]:
        return self._pipeline.answer([to_query(value) for value in inputs])

    def _answer_each(self, inputs: list[Input]) -> list[Answer | Exception]:
        """Halve a failing batch until each error stands beside the input that caused it."""
        try:
            return list(self._answer(inputs))
        except Exception as error:
            if len(inputs) == 1:
                return [error]
        middle = len(inputs) // 2
        return self._answer_each(inputs[:middle]) + self._answer_each(inputs[middle:])


def _configure(
    config: CatRAGConfig | None, options: Mapping[str, Any]
) -> tuple[CatRAGConfig, dict[str, Any]]:
    if options.get("exempt_tools"):
        raise InputError("CatRAGChain calls no tools, so exempt_tools= would do nothing. It is for wrap().")
    return configure(config, options, others=("retriever", "max_tokens"))
