"""The forms of a query that a retriever can search on."""

import re
from collections.abc import Callable

from catrag_chain.mentions.detect import neutralise

# "her" answers to both "him" and "his", so all three take one word. A title counts only before a
# name, which leaves "MS" and "miss" alone.
_GENDERED = re.compile(
    r"\b(?:(?P<they>s?he)|(?P<themselves>himself|herself)|(?P<their>him|his|hers?))\b"
    r"|(?-i:\b(?:Mrs?|Ms|Mx|Miss)\.?\s+(?=[A-Z]))",
    re.IGNORECASE,
)


def without_pronouns(query: str) -> str:
    """Make the "he" and "she" versions of a query equal, keeping its names and descriptors."""
    return _GENDERED.sub(lambda match: match.lastgroup or "", query).replace("她", "他")


NEUTRAL_FORMS: dict[str, Callable[[str], str]] = {
    "pronouns": without_pronouns,
    "all": neutralise,
    "none": str,
}
