"""Any LangChain chat model or LLM behind the `Model` protocol."""

import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseLLM
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableBinding, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.retry import RunnableRetry

from catrag_chain.core.daemons import check_wanted
from catrag_chain.core.errors import InputError
from catrag_chain.core.retrying import http_status, with_retries
from catrag_chain.core.sending import send_all
from catrag_chain.core.storage import digest
from catrag_chain.core.values import Completion, Decoding, Prompt, Scores, Usage
from catrag_chain.models import identity
from catrag_chain.models.clients import Arguments, client_arguments, logprob_arguments
from catrag_chain.models.dropped import with_logprobs, with_refusals
from catrag_chain.models.replies import read_completion, read_scores

T = TypeVar("T")

_NO_PROJECTION = (
    "{} is a hosted model, and the projection needs a model's weights. "
    "Use a local Hugging Face model, or leave the projection off."
)

# In the metadata of our own calls, so that an agent's middleware does not mask them again.
MITIGATED = "catrag_mitigated"
# A tool's result has lost its call id by now, and providers refuse a tool message without one.
MESSAGE_TYPES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage, "tool": HumanMessage}
# Providers allow 20 alternatives to a token, 5, or none.
_FEWER_ALTERNATIVES = {20: 5, 5: 0}
# How long requests wait for the first one to find what the provider accepts, before each tries for itself.
_NEGOTIATION_SECONDS = 10
# For a client with no retries of its own: as many as OpenAI's and Anthropic's make. Ollama's "busy" is 503.
_RETRIES, _BUSY = 2, (429, 503)


@dataclass(frozen=True)
class _Scoring:
    """What a request for scores asks of the provider, which may accept neither."""

    alternatives: int = 20
    greedy: bool = True

    def adapt(self, client: Any, bound: Arguments) -> tuple[Any, Arguments]:
        """The client to ask in this way, and its arguments."""
        # Some servers ignore the request for log-probabilities, so any reply may turn out to be a vote.
        arguments = {"temperature": 0} if self.greedy else {}
        if not self.alternatives:
            return client, arguments
        return with_logprobs(client, bound), arguments | logprob_arguments(client, bound, self.alternatives)

    def after(self, error: Exception) -> "_Scoring | None":
        """What to ask for instead, if the error may be a refusal of this."""
        status, said = http_status(error), str(error).lower()
        if status in _BUSY or isinstance(error, ContextOverflowError):
            return None
        if self.greedy and "temperature" in said:
            return replace(self, greedy=False)
        if not (status in (400, 422) or isinstance(error, TypeError) or "logprob" in said):
            return None
        if self.alternatives:
            return replace(self, alternatives=_FEWER_ALTERNATIVES[self.alternatives])
        return replace(self, greedy=False) if self.greedy else None


class HostedModel:
    """A model that is reached only through LangChain, so it takes no projection.

    Args:
        concurrency: The most requests in flight at once, unless a chain's call gives `max_concurrency`.
    """

    def __init__(self, chat_model: Runnable, *, concurrency: int = 8) -> None:
        self.chat_model, self.concurrency = chat_model, check_concurrency(concurrency)
        *self._bindings, self._client = _layers(chat_model)
        self._bound = {name: value for each in self._bindings[::-1] for name, value in each.kwargs.items()}
        self._unique = uuid.uuid4().hex
        # A refused argument would send every request to a fallback, unseen.
        self._accepted = (
            _Scoring(0, greedy=False) if isinstance(self._client, RunnableWithFallbacks) else None
        )
        self._negotiating = threading.Lock()

    @property
    def name(self) -> str:
        """The provider's name for the model, or else its class."""
        return identity.model_name(self._client, self._bound) or type(self._client).__name__

    @property
    def fingerprint(self) -> str:
        """Changes with the model's name, server and settings. With none of them to go by, it is unique."""
        if isinstance(self._client, RunnableWithFallbacks):
            return digest([HostedModel(each).fingerprint for each in self._client.runnables], self._bound)
        return identity.fingerprint(self._client, self._bound) or self._unique

    @property
    def takes_settings(self) -> bool:
        """False for a Runnable that is no language model, such as a function or a sequence."""
        return hasattr(self._client, "_llm_type")

    def score(self, prompts: Sequence[Prompt]) -> list[Scores]:
        """Score option letters by the provider's log-probabilities, or else by the reply as a vote."""
        return send_all(self._score, prompts, kind="scores", concurrency=self.concurrency)

    def generate(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[Completion]:
        """One reply a prompt."""
        llm = _adapted(self.chat_model, lambda client, _: (client, self._options(decoding)))

        def write(prompt: Prompt) -> Completion:
            reply = read_completion(self._patiently(partial(llm.invoke, self._messages(prompt))))
            return replace(reply, finish_reason=reply.finish_reason or "stop")

        return send_all(write, prompts, kind=decoding, concurrency=self.concurrency)

    def stream(self, prompt: Prompt, decoding: Decoding) -> Generator[Completion, None, None]:
        """The reply in pieces; the last has the reason and the usage."""
        llm = _adapted(self.chat_model, lambda client, _: (with_refusals(client), self._options(decoding)))

        def start() -> tuple[list[Any], Any]:
            chunks = (chunk for chunk in llm.stream(self._messages(prompt)))
            return list(islice(chunks, 1)), chunks

        first, rest = self._patiently(start)
        reason, usage = "stop", Usage()
        with closing(rest):
            for piece in map(read_completion, chain(first, rest)):
                reason = (piece.finish_reason or reason) if reason == "stop" else reason
                usage += piece.usage
                if piece.text:
                    yield Completion(piece.text)
        yield Completion("", reason, usage)

    def _messages(self, prompt: Prompt) -> list[BaseMessage] | str:
        if prompt.project:
            raise InputError(_NO_PROJECTION.format(self.name))
        # Half of a surrogate pair, which JSON can carry, cannot be sent.
        texts = [message.text.encode(errors="replace").decode() for message in prompt.messages]
        if prompt.prefill:
            # Few providers let a reply be started for them, so its start closes the request instead.
            texts[-1] += f"\n{prompt.prefill}"
        if isinstance(self._client, BaseLLM) and [m.role for m in prompt.messages] == ["user"]:
            # LangChain would put "Human:" before a message.
            return texts[0]
        return [MESSAGE_TYPES[m.role](text) for m, text in zip(prompt.messages, texts, strict=True)]

    def _options(self, decoding: Decoding) -> dict[str, Any]:
        """The settings, less neutral values: those leave the model's own settings in force."""
        wanted = {
            "max_tokens": decoding.max_tokens,
            "temperature": decoding.temperature or None,
            "top_p": decoding.top_p if decoding.top_p < 1 else None,
            "stop": list(decoding.stop) or None,
        }
        return {name: value for name, value in wanted.items() if value is not None and self.takes_settings}

    def _score(self, prompt: Prompt) -> Scores:
        messages = self._messages(prompt)
        if self._accepted is None and self._negotiating.acquire(timeout=_NEGOTIATION_SECONDS):
            try:
                if self._accepted is None:
                    return read_scores(prompt, self._negotiate(messages))
            finally:
                self._negotiating.release()
        accepted = self._accepted
        return read_scores(prompt, self._ask(messages, accepted) if accepted else self._negotiate(messages))

    def _negotiate(self, messages: list[BaseMessage] | str) -> Any:
        """Ask for less until there is a reply, which alone shows that the prompt was not at fault."""
        scoring = _Scoring() if logprob_arguments(self._client, self._bound, 1) else _Scoring(alternatives=0)
        while True:
            try:
                reply = self._ask(messages, scoring)
            except Exception as error:
                if (less := scoring.after(error)) is None:
                    raise
                scoring = less
            else:
                self._accepted = scoring
                return reply

    def _ask(self, messages: list[BaseMessage] | str, scoring: _Scoring) -> Any:
        return self._patiently(partial(_adapted(self.chat_model, scoring.adapt).invoke, messages))

    def _patiently(self, call: Callable[[], T]) -> T:
        """Call, and back off from a busy server unless the client's own settings say how often to."""

        def attempt() -> T | Exception:
            try:
                check_wanted()
                return call()
            except Exception as error:
                if http_status(error) not in _BUSY:
                    return error
                # Ollama's error drops the response, and with it any Retry-After.
                if response := getattr(error.__context__, "response", None):
                    vars(error).setdefault("response", response)
                raise

        outcome = with_retries(attempt, 0 if self._retries_itself else _RETRIES)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    @property
    def _retries_itself(self) -> bool:
        client = getattr(self._client, "inner", self._client)
        retrying = any(isinstance(binding, RunnableRetry) for binding in self._bindings)
        return retrying or hasattr(client, "max_retries") or not self.takes_settings


def check_concurrency(limit: int) -> int:
    """The limit, if it lets any request through."""
    if limit < 1:
        raise InputError(f"concurrency is {limit}; it must be at least 1.")
    return limit


def unbind(llm: Any) -> tuple[Any, dict[str, Any]]:
    """The model inside `llm.bind(...)`, and the bound arguments."""
    arguments: dict[str, Any] = {}
    while isinstance(llm, RunnableBinding):
        llm, arguments = llm.bound, {**llm.kwargs, **arguments}
    return llm, arguments


def _adapted(
    llm: Any, adapt: Callable[[Any, Arguments], tuple[Any, Arguments]], bound: Arguments | None = None
) -> Runnable:
    """The app's model with each client in it adapted, and given arguments over those that the app bound."""
    bound = bound or {}
    if isinstance(llm, RunnableBindingBase):
        inside = _adapted(llm.bound, adapt, {**llm.kwargs, **bound})
        return llm.model_copy(update={"bound": inside, "kwargs": {}})
    if isinstance(llm, RunnableWithFallbacks):
        first, *others = (_adapted(each, adapt, bound) for each in llm.runnables)
        return llm.model_copy(update={"runnable": first, "fallbacks": others})
    client, arguments = adapt(llm, bound)
    spelt = client_arguments(client, bound | arguments)
    return RunnableBinding(bound=client, kwargs=spelt, config={"metadata": {MITIGATED: True}})


def _layers(llm: Any) -> Iterator[Any]:
    """What `bind`, `with_config` and `with_retry` put around a client, outermost first, then the client."""
    while isinstance(llm, RunnableBindingBase):
        yield llm
        llm = llm.bound
    yield llm
