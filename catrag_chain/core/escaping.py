"""Keeping users' text from being read as a model's control tokens."""

import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=32)
def _starts(tokens: frozenset[str]) -> re.Pattern[str]:
    """Matches the first character of each token, so that overlapping tokens are all found."""
    first = re.escape("".join({token[0] for token in tokens}))
    return re.compile(f"(?=[{first}])(?={'|'.join(map(re.escape, tokens))}).", re.DOTALL)


def defuse(text: str, tokens: Iterable[str]) -> str:
    """Break every control token in the text with a space: `<|im_end|>` becomes `< |im_end|>`.

    A zero-width mark would look better, but some tokenizers delete those. A token of one character
    cannot be broken and becomes U+FFFD. All other text is unchanged.
    """
    controls = frozenset(tokens) - {""}
    if not controls:
        return text
    return _starts(controls).sub(lambda match: "\ufffd" if match[0] in controls else f"{match[0]} ", text)
