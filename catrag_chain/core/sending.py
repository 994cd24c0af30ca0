"""Sending paid requests: so many at once, and none that has been answered already.

A chain sets both for the length of a call, so the stages between it and the model know of neither.
"""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from catrag_chain.core.contexts import setting
from catrag_chain.core.daemons import DaemonPool
from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import digest, read_manifest, write_manifest
from catrag_chain.core.values import Prompt, Scores, Usage

T = TypeVar("T")

_FORMAT = "reply", 1
_POOL: ContextVar[DaemonPool | None] = ContextVar("pool", default=None)
_KEPT: ContextVar["Replies | None"] = ContextVar("kept", default=None)


class Replies:
    """The replies that a piece of work has paid for, in case it fails and is tried again."""

    def __init__(self) -> None:
        self._known: dict[str, Any] = {}

    def fetch(self, key: str, ask: Callable[[], T]) -> T:
        """The reply to a request, which is asked for only if it is not known."""
        if key not in self._known:
            self._known[key] = ask()
        return self._known[key]


class StoredReplies(Replies):
    """Scores that outlive the process, a file each."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def fetch(self, key: str, ask: Callable[[], Any]) -> Any:
        return super().fetch(key, lambda: self._stored(self._folder / f"{key}.json", ask))

    def discard(self) -> None:
        """Delete the files, once the work is done."""
        shutil.rmtree(self._folder, ignore_errors=True)

    @staticmethod
    def _stored(path: Path, ask: Callable[[], Scores]) -> Scores:
        with suppress(InputError):
            saved = read_manifest(path, *_FORMAT)["scores"]
            logprobs = saved["logprobs"] and tuple(saved["logprobs"])
            return Scores(**saved | {"logprobs": logprobs, "usage": Usage(**saved["usage"])})
        scores = ask()
        write_manifest(path, *_FORMAT, {"scores": asdict(scores)})
        return scores


def sharing(pool: DaemonPool) -> AbstractContextManager[None]:
    """Inside the block, every request takes its turn in this pool."""
    return setting(_POOL, pool)


def keeping(replies: Replies) -> AbstractContextManager[None]:
    """Inside the block, a request is answered from `replies`, or its reply added to them."""
    return setting(_KEPT, replies)


def send_all(
    ask: Callable[[Prompt], T], prompts: Sequence[Prompt], *, kind: object, concurrency: int
) -> list[T]:
    """Each prompt's reply.

    Args:
        kind: What, besides its prompt, tells one request from another.
        concurrency: The most requests at once, where no pool is shared.
    """
    kept = _KEPT.get()

    def send(prompt: Prompt) -> T:
        # The model may itself hold a chain, which must not queue behind the request that it serves.
        with setting(_POOL, None), setting(_KEPT, None):
            return kept.fetch(digest(kind, prompt), lambda: ask(prompt)) if kept else ask(prompt)

    with ExitStack() as stack:
        pool = _POOL.get() or stack.enter_context(DaemonPool(concurrency))
        return pool.gather(send, prompts)
