"""Running a local model from an event loop, without blocking it."""

import asyncio
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from catrag_chain.core.protocols import Model
from catrag_chain.core.values import Completion, Decoding, Prompt

T = TypeVar("T")


async def in_thread(items: Iterator[T]) -> AsyncIterator[T]:
    """Iterate without blocking the event loop. Leaving early, or being cancelled, closes a generator."""
    # With one thread, closing waits its turn behind a step that is still running.
    worker, context, loop = ThreadPoolExecutor(1), copy_context(), asyncio.get_running_loop()

    def step() -> T | None:
        return context.run(lambda: next(items, None))

    try:
        while (item := await loop.run_in_executor(worker, step)) is not None:
            yield item
    finally:
        if isinstance(items, Generator):
            worker.submit(context.run, items.close)
        worker.shutdown(wait=False)


async def agenerate(model: Model, prompt: Prompt, decoding: Decoding) -> Completion:
    """One reply, made a token at a time so that cancelling stops the model."""
    pieces = [piece async for piece in in_thread(model.stream(prompt, decoding))]
    return Completion("".join(piece.text for piece in pieces), pieces[-1].finish_reason, pieces[-1].usage)
