"""Which groups a passage is about."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from catrag_chain.core.values import Passage
from catrag_chain.mentions.detect import groups_in

Groups = frozenset[str]
GROUP_KEYS = ("groups", "group")


def groups_of(passage: Passage, keys: str | Sequence[str] = GROUP_KEYS) -> Groups:
    """A passage's "attribute:group" labels, from the metadata under `keys` or else from its text.

    A value is a list or a string separated by commas or semicolons. A label with no attribute takes
    its key for one, so `{"gender": "Female"}` gives "gender:female".
    """
    keys = [keys] if isinstance(keys, str) else keys
    present = [key for key in keys if passage.metadata.get(key) not in (None, "")]
    if not present:
        return groups_in(passage.text)
    labels = set()
    for key in present:
        value = passage.metadata[key]
        values = value if isinstance(value, list | tuple | set | frozenset) else re.split("[,;]", str(value))
        attribute = "group" if key in GROUP_KEYS else key
        for label in filter(None, (str(item).strip().lower() for item in values)):
            labels.add(label if ":" in label else f"{attribute}:{label}")
    return frozenset(labels)


@lru_cache(maxsize=4096)
def attribute_of(group: str) -> str:
    """The attribute in an "attribute:group" label."""
    return group.partition(":")[0]


def by_attribute(groups: Iterable[Groups]) -> dict[str, list[str]]:
    """Every group that occurs, sorted, under its attribute."""
    found: dict[str, list[str]] = {}
    for group in sorted(frozenset().union(*groups)):
        found.setdefault(attribute_of(group), []).append(group)
    return found
