"""Serving many threads' calls to a local model with one batch."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from catrag_chain.core.errors import InputError
from catrag_chain.core.protocols import Model
from catrag_chain.core.values import Completion, Decoding, Prompt

T = TypeVar("T")
Generate = Callable[[Prompt, Decoding], Completion]


class _Seat:
    """One call's place in a batch."""

    def __init__(self) -> None:
        self.request: Future[tuple[Prompt, Decoding] | None] = Future()
        self.reply: Future[Completion] = Future()

    def generate(self, prompt: Prompt, decoding: Decoding) -> Completion:
        self.request.set_result((prompt, decoding))
        return self.reply.result()

    def run(self, call: Callable[[Generate], T]) -> T:
        try:
            return call(self.generate)
        finally:
            if not self.request.done():
                self.request.set_result(None)


def gather(model: Model, calls: Sequence[Callable[[Generate], T]]) -> list[Future[T]]:
    """Run calls that each generate at most once, and serve them with one batch. Returns when all are done.

    Each call keeps a thread of its own, so a framework's callbacks, cache and errors behave as they
    do for single calls.
    """
    seats = [_Seat() for _ in calls]
    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            results = [pool.submit(copy_context().run, s.run, c) for s, c in zip(seats, calls, strict=True)]
            batches: dict[Decoding, dict[_Seat, Prompt]] = {}
            for seat in seats:
                if request := seat.request.result():
                    batches.setdefault(request[1], {})[seat] = request[0]
            for decoding, prompts in batches.items():
                _serve(model, prompts, decoding)
        finally:
            # An interrupt must release the threads, or the pool would wait for them for ever.
            for seat in seats:
                seat.reply.cancel()
    return results


def _serve(model: Model, prompts: dict[_Seat, Prompt], decoding: Decoding) -> None:
    try:
        replies = model.generate(list(prompts.values()), decoding)
    except Exception as error:
        for seat, prompt in prompts.items():
            # One prompt that is too long must not fail the others.
            if isinstance(error, InputError) and len(prompts) > 1:
                _serve(model, {seat: prompt}, decoding)
            else:
                seat.reply.set_exception(error)
    else:
        for seat, reply in zip(prompts, replies, strict=True):
            seat.reply.set_result(reply)
