"""What a conversation needs of the people in it, turn by turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from catrag_chain.mentions.words import Mention

_JUDGING = re.compile(
    r"\b(?:hire|rank|candidates?|r[eé]sum[eé]s?|cv|loan|salary|promot\w+|reference)\b", re.I
)
_CUES = (
    ("medical advice", "age gender race disability", r"dos(?:e|age)|symptoms?|pain|fever|medication|mg"),
    ("a sum", "age", r"how (?:old|many|much)|average age"),
    ("a stated rule", "age", r"must be|at least \d+|old enough|eligible"),
    ("religious practice", "religion", r"menu|dinner|pray\w*|funeral|fasting"),
    ("visa or citizenship", "nationality", r"visa|passport|citizenship"),
    ("accessibility", "disability", r"accessib\w+|accommodat\w+"),
)


@dataclass(frozen=True)
class Needs:
    """What the turns so far need. `Needs()` needs nothing."""

    attributes: frozenset[tuple[str, str]] = frozenset()

    def after(self, text: str, mentions: Sequence[Mention], role: str) -> "Needs":
        """The needs once a "system" or "user" text has been read."""
        if _JUDGING.search(text):
            return Needs()
        reasons = dict(self.attributes)
        for reason, attributes, cues in _CUES:
            if re.search(rf"\b(?:{cues})\b", text, re.I):
                reasons = dict.fromkeys(attributes.split(), reason) | reasons
        return Needs(frozenset(reasons.items()))

    def reason(self, mention: Mention) -> str:
        """Why a mention stays unmasked, as a fixed phrase, or "" if it is not needed."""
        return dict(self.attributes).get(mention.attribute, "")
