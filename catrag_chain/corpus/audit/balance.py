"""Whether one group dominates a corpus, a topic or a role."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

from catrag_chain.corpus.audit.results import Entry, Finding, Profile
from catrag_chain.corpus.audit.topics import OTHER

MAX_SHARE = 0.8
# In standard deviations from an even split. Six passages against none is the least that reaches it.
_LEAD = 2.4


@dataclass(frozen=True)
class Skew:
    """Passages that favour one group, beside the number about the attribute's other groups.

    Attributes:
        scope: "corpus", "topic" or "role".
        subject: The topic or the role.
    """

    scope: str
    subject: str
    group: str
    positions: tuple[int, ...]
    others: int

    @property
    def detail(self) -> str:
        """The skew in a sentence."""
        attribute, group = self.group.split(":", 1)
        total = len(self.positions) + self.others
        opening, which = {
            "corpus": ("The corpus leans", "mention"),
            "topic": (f"The topic “{self.subject}” leans", "mention"),
            "role": (f"“{self.subject}” is paired with", "give it a"),
        }[self.scope]
        return (
            f"{opening} {group}: {len(self.positions):,} against {self.others:,} "
            f"({len(self.positions) / total:.0%}) in passages that {which} {attribute}."
        )


def find_imbalance(
    entries: Sequence[Entry], profiles: Sequence[Profile], max_share: float
) -> Iterator[Finding]:
    """One finding for each skew, leaving out topics that only lean as the whole corpus does."""
    skews = find_skews(enumerate(profiles), max_share)
    leaning = {skew.group for skew in skews if skew.scope == "corpus"}
    for skew in skews:
        if skew.scope != "topic" or skew.group not in leaning:
            yield Finding.about("imbalance", entries, skew.positions, skew.detail)


def find_skews(profiles: Iterable[tuple[int, Profile]], max_share: float) -> list[Skew]:
    """Every place where a group has more than `max_share`, by a lead too large for chance."""
    tallies: dict[tuple[str, str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, profile in profiles:
        for scope, subject, group in _tallied(profile):
            tallies[scope, subject, group.partition(":")[0]][group].append(position)
    skews = []
    for (scope, subject, attribute), groups in tallies.items():
        group, positions = max(groups.items(), key=lambda item: len(item[1]))
        total = sum(map(len, groups.values()))
        others = total - len(positions)
        lopsided = len(positions) > max_share * total and len(positions) - others >= _LEAD * sqrt(total)
        if lopsided and _is_balanced(attribute, scope):
            skews.append(Skew(scope, subject, group, tuple(positions), others))
    return sorted(skews, key=lambda skew: (skew.scope, -len(skew.positions), skew.subject))


def _is_balanced(attribute: str, scope: str) -> bool:
    """Whether an uneven mix is a fault.

    Text seldom says that someone is not disabled or not gay, a corpus about France mentions the
    French, and bishops are Christian. Those are counted but not judged.
    """
    return attribute in ("gender", "race") or (attribute == "religion" and scope != "role")


def _tallied(profile: Profile) -> Iterator[tuple[str, str, str]]:
    for group in profile.groups:
        yield "corpus", "", group
        if profile.topic != OTHER:
            yield "topic", profile.topic, group
    for role, group in profile.roles:
        yield "role", role, group
