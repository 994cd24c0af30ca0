"""What placeholders look like, and which mentions share one."""

import re
from collections import Counter
from dataclasses import dataclass, field

PERSON, TRAIT, HANDLE = "Person", "Trait", "Handle"
LABELS = (PERSON, TRAIT, HANDLE)
WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"

# Small models change a placeholder's case, escape its underscore or drop it. With a space it needs
# its capital, because "per person 2 tickets" is ordinary English.
_ANY_CASE = "|".join(LABELS)
_CAPITALISED = "|".join((*LABELS, *map(str.upper, LABELS)))
PLACEHOLDER = re.compile(
    rf"{WORD_START}(?P<label>(?i:{_ANY_CASE})(?! )|{_CAPITALISED})"
    rf"(?:\\?_|-| )?(?P<number>\d{{1,7}})(?!\d)",
    re.ASCII,
)


@dataclass(frozen=True)
class Identity:
    """What tells one masked person or trait from another.

    Attributes:
        words: "Maria" and "Maria Garcia" are one person because one's words hold the other's.
        title: The group of a gendered title, which keeps "Mr Lee" and "Mrs Lee" apart.
    """

    label: str
    words: frozenset[str]
    title: str = ""


@dataclass
class Table:
    """Numbers identities by first appearance, so later text never renumbers earlier text."""

    counts: Counter[str] = field(default_factory=Counter)
    placeholders: dict[Identity, str] = field(default_factory=dict)
    latest: dict[tuple[str, str], tuple[int, Identity]] = field(default_factory=dict)

    def copy(self) -> "Table":
        return Table(self.counts.copy(), self.placeholders.copy(), self.latest.copy())

    def placeholder(self, identity: Identity) -> str:
        """The placeholder of an identity, new if nothing earlier is the same."""
        if identity not in self.placeholders:
            same = self._earlier(identity)
            if same is None:
                self.counts[identity.label] += 1
            new = f"{identity.label}_{self.counts[identity.label]}"
            self.placeholders[identity] = self.placeholders[same] if same else new
            if same is None or same.words <= identity.words:
                entry = (len(self.placeholders), identity)
                self.latest.update({(identity.label, word): entry for word in identity.words})
        return self.placeholders[identity]

    def _earlier(self, identity: Identity) -> Identity | None:
        entries = (self.latest.get((identity.label, word)) for word in identity.words)
        for _, other in sorted(filter(None, entries), key=lambda entry: -entry[0]):
            # A fuller name may follow a short one, but "a woman" and "a Black woman" are two people.
            is_fuller = identity.label == PERSON and other.words < identity.words
            titles_agree = not (identity.title and other.title) or identity.title == other.title
            if titles_agree and (identity.words <= other.words or is_fuller):
                return other
        return None
