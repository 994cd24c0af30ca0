"""Restoring all the parts of one reply, and the record of how that went."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from catrag_chain.core.values import MaskingRecord, Unresolved
from catrag_chain.mentions.masking import Masked, Masker
from catrag_chain.mentions.masking.restoring import INVENTED, Restorer

_NOTHING = Masker([]).mask([])
_log = logging.getLogger("catrag_chain.masking")


class Restoration:
    """One reply, which may have several texts and tool calls.

    Args:
        masked: None where masking was off.
        unread: What masking never saw of the request, such as an image.
    """

    def __init__(self, masked: Masked | None, unread: tuple[str, ...] = ()) -> None:
        self._masked, self._unread = masked or _NOTHING, unread
        self._restorers: list[Restorer] = []

    @property
    def is_needed(self) -> bool:
        return self._masked.changed

    def restorer(self, key: str | None = None) -> Restorer:
        """For a text that arrives in pieces. `key` marks it as a value in the app's own data."""
        self._restorers.append(self._masked.restorer(key))
        return self._restorers[-1]

    def restore(self, text: str, key: str | None = None) -> str:
        """For a whole text."""
        if not self.is_needed:
            return text
        restorer = self.restorer(key)
        return restorer.feed(text) + restorer.flush()

    def invented(self, since: int) -> list[str]:
        """The placeholders that stand for nobody, in the texts after the first `since`."""
        return [each.placeholder for each in self._unresolved(since) if each.reason == INVENTED]

    def __len__(self) -> int:
        """How many texts have been restored."""
        return len(self._restorers)

    def record(self) -> MaskingRecord:
        """What was masked and what was left unresolved. The log gets only counts and placeholders."""
        record = self._masked.record
        record = replace(record, unread=record.unread + self._unread, unresolved=self._unresolved(0))
        _log.debug("Masked %s; kept %d mentions.", record.masked, len(record.kept))
        if record.unread:
            _log.info("Not masked: %s.", "; ".join(record.unread))
        for each in record.unresolved:
            _log.warning("%s in a reply: %s.", each.placeholder, each.reason)
        return record

    def _unresolved(self, since: int) -> tuple[Unresolved, ...]:
        return tuple(
            dict.fromkeys(each for restorer in self._restorers[since:] for each in restorer.unresolved)
        )


def refusal_of(invented: Sequence[str]) -> str:
    """Why a tool call is not run."""
    return f"The call was not run, because {', '.join(invented)} stands for nobody in the conversation."
