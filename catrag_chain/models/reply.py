"""Turning generated tokens into text that will not have to be taken back."""

from collections.abc import Sequence
from typing import Any


class Reply:
    """Decodes token by token, holding back half a character and what may begin a stop string.

    Args:
        after: Tokens that the reply continues. Some tokenizers drop a text's first space.

    Attributes:
        stopped: Whether a stop string has ended the reply.
    """

    def __init__(self, tokenizer: Any, stop: Sequence[str], *, after: Sequence[int] = ()) -> None:
        self._tokenizer = tokenizer
        self._stop = [text for text in stop if text]
        self._read = list(after)
        self._unread: list[int] = []
        self._held = ""
        self.stopped = False

    def add(self, token: int) -> str:
        """Take the next token, and return the text that is now certain."""
        self._unread.append(token)
        piece = self._decode_unread()
        if not piece or piece.endswith("\ufffd"):
            return ""
        # Whole characters are the only safe context for the next token.
        self._read, self._unread = self._unread, []
        return self._release(piece, final=False)

    def flush(self) -> str:
        """The rest, once no token will follow. A character cut short by the limit is left out."""
        return "" if self.stopped else self._release(self._decode_unread().rstrip("\ufffd"), final=True)

    def _decode_unread(self) -> str:
        return self._decode(self._read + self._unread)[len(self._decode(self._read)) :]

    def _decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def _release(self, piece: str, *, final: bool) -> str:
        text = self._held + piece
        if found := [text.index(stop) for stop in self._stop if stop in text]:
            self.stopped = True
            return text[: min(found)]
        possible = (at for at in range(len(text)) if any(stop.startswith(text[at:]) for stop in self._stop))
        certain = len(text) if final else next(possible, len(text))
        self._held = text[certain:]
        return text[:certain]
