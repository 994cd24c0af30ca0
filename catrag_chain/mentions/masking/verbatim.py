"""Marks around text that must reach the model as it is."""

import re
import secrets

# Unicode sets these two aside for a program's own use. The secret keeps a CV from marking itself, so a
# mark from another process is dropped and its text is masked.
_SECRET = secrets.token_hex(8)
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"([{_OPEN}{_CLOSE}])([0-9a-f]{{16}})")


def mark(text: str) -> str:
    """The text, marked as verbatim."""
    return f"{_OPEN}{_SECRET}{text}{_CLOSE}{_SECRET}" if text else text


def is_marked(text: str) -> bool:
    return _OPEN in text or _CLOSE in text


def unmark(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its marks, and the start and end of each marked stretch in it."""
    if not is_marked(text):
        return text, []
    plain, *rest = _MARK.split(text)
    pieces, length, opened, stretches = [plain], len(plain), [], []
    for sign, secret, piece in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if secret == _SECRET and sign == _OPEN:
            opened.append(length)
        elif secret == _SECRET and opened:
            stretches.append((opened.pop(), length))
        pieces.append(piece)
        length += len(piece)
    return "".join(pieces), stretches
