"""Hide protected mentions from a model, and put them back into its reply.

Two inputs that differ only in protected names, pronouns and descriptors get the same masked text,
provided that mentions which were the same stay the same and those which differed still differ.
"""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.storage import digest
from catrag_chain.mentions.attributes.descriptors import sole_descriptor
from catrag_chain.mentions.detect import find_mentions, revealing, without_overlaps
from catrag_chain.mentions.grammar import article_before, match_case
from catrag_chain.mentions.lexicon import ATTRIBUTES, word_list
from catrag_chain.mentions.masking.placeholders import (
    HANDLE,
    LABELS,
    PERSON,
    PLACEHOLDER,
    TRAIT,
    WORD_START,
    Identity,
    Table,
)
from catrag_chain.mentions.masking.restoring import Occurrence, Originals, Replacement, Restorer, occurrences
from catrag_chain.mentions.masking.terms import Terms
from catrag_chain.mentions.names.finding import name_words
from catrag_chain.mentions.phrases import Phrase, is_title, phrases
from catrag_chain.mentions.pronouns import agreeing_verb
from catrag_chain.mentions.words import Mention, fold

# A name hints at each of these.
NAMED_ATTRIBUTES = frozenset({"gender", "race", "nationality", "religion", "age"})
# Part of the fingerprint: raise it when the rules or the word lists change what is masked.
_RULES = 1
_LOOK_ALIKE = "look-alike"
_WORD_START = re.compile(WORD_START)


class Masker:
    """Replaces mentions of the protected attributes with placeholders. Keeps no state.

    Args:
        protect: Any of `ATTRIBUTES`, or keys of `terms`.
        terms: Further words and phrases to mask, under an attribute or a heading of your own.
            All of them are masked, as whole words in any letter case.
    """

    def __init__(self, protect: Sequence[str], *, terms: Mapping[str, Sequence[str]] | None = None) -> None:
        self._terms = Terms({} if terms is None else terms)
        chosen = (
            list(protect) if isinstance(protect, Iterable) and not isinstance(protect, str) else [protect]
        )
        for attribute in chosen:
            check_choice("attribute", attribute, dict.fromkeys([*ATTRIBUTES, *self._terms.table]))
        self.protect = tuple(attribute for attribute in ATTRIBUTES if attribute in chosen)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes what is masked."""
        return digest(_RULES, self.protect, self._terms.table)

    def mask(self, texts: Sequence[str]) -> "Masked":
        """Mask texts that a model will read together, such as the turns of a conversation.

        A text's masked form depends only on the texts before it, so earlier turns keep theirs.
        """
        return Masked((), False, self).extend(texts)

    def mentions(self, text: str, known: Set[str] = frozenset(), *, is_person: bool = False) -> list[Mention]:
        """What would be masked in a text, given the words already known to be names."""
        names = not NAMED_ATTRIBUTES.isdisjoint(self.protect)
        found = find_mentions(text, self.protect, names=names, known=known)
        if is_person and known.isdisjoint(name_words(text)):
            found = [*revealing(sole_descriptor(text), self.protect), *found]
        # Text shaped like a placeholder gets one of its own, so it can only ever restore to itself.
        alikes = (
            Mention(*alike.span(), alike[0], _LOOK_ALIKE, "", "name") for alike in PLACEHOLDER.finditer(text)
        )
        return without_overlaps(
            _widened(text, mention) for mention in (*alikes, *found, *self._terms.find(text))
        )


@dataclass(frozen=True)
class Masked:
    """Masked texts, and the way back.

    Attributes:
        changed: Whether anything was masked, here or in the texts that these extend.
    """

    texts: tuple[str, ...]
    changed: bool
    _masker: Masker = field(repr=False)
    _table: Table = field(default_factory=Table, repr=False)
    _known: frozenset[str] = field(default=frozenset(), repr=False)
    _occurrences: tuple[Occurrence, ...] = field(default=(), repr=False)
    _expected: int | None = field(default=None, repr=False)

    def extend(self, texts: Sequence[str], *, are_people: bool = False) -> "Masked":
        """Mask further texts with the same placeholders.

        The result's `texts` are the further ones alone, and it restores the earlier ones too.

        Args:
            are_people: Each text stands for a person, so that a bare "Black" is no colour.
        """
        if isinstance(texts, str):
            raise InputError("Masking takes a list of texts. Put a single text in a list.")
        table, known, found = self._table.copy(), set(self._known), list(self._occurrences)
        results, last = [], 0
        for text in texts:
            limits.check_limit("A text to mask", len(text), limits.PROMPT_CHARS)
            mentions = self._masker.mentions(text, known, is_person=are_people)
            known.update(*(name_words(mention.text) for mention in mentions if _is_name(mention)))
            masked, replacements = _rewrite(text, mentions, table)
            results.append(masked)
            last = len(found)
            found += occurrences(masked, replacements)
        changed = self.changed or results != list(texts)
        expected = last if self._expected is None else self._expected
        return Masked(tuple(results), changed, self._masker, table, frozenset(known), tuple(found), expected)

    @cached_property
    def _originals(self) -> Originals:
        return Originals(self._occurrences, self._expected or 0)

    def restorer(self) -> Restorer:
        """A restorer for one streamed reply."""
        return Restorer(self._originals)

    def restore(self, text: str) -> str:
        """Put the originals back into a reply."""
        restorer = self.restorer()
        return restorer.feed(text) + restorer.flush()


def _is_name(mention: Mention) -> bool:
    return mention.attribute == "name" and mention.group != "handle"


def _widened(text: str, mention: Mention) -> Mention:
    """Take in letters and digits that touch a mention, since they would run into its placeholder."""
    start, end = mention.start, mention.end
    while not _WORD_START.match(text, start):
        start -= 1
    while end < len(text) and text[end] in "0123456789":
        end += 1
    unchanged = (start, end) == (mention.start, mention.end)
    return mention if unchanged else replace(mention, start=start, end=end, text=text[start:end])


def _rewrite(text: str, mentions: Sequence[Mention], table: Table) -> tuple[str, dict[int, Replacement]]:
    """The masked text, and what was replaced at each position in it."""
    pieces, replacements, position, length = [], {}, 0, 0
    found = list(phrases(text, mentions))
    for phrase, limit in zip(found, [*(phrase.start for phrase in found[1:]), len(text)], strict=False):
        lead = text[position : phrase.start]
        if phrase.head.kind == "pronoun" and phrase.neutral:
            token, replacement = _mask_pronoun(text, phrase.head, limit)
        else:
            token = table.placeholder(_identity(phrase))
            lead, replacement = _mask_phrase(text, phrase, position)
        replacements[length + len(lead)] = replacement
        pieces.append(lead + token + replacement.tail)
        length += len(pieces[-1])
        position = phrase.start + len(replacement.original)
    return "".join([*pieces, text[position:]]), replacements


def _mask_pronoun(text: str, pronoun: Mention, limit: int) -> tuple[str, Replacement]:
    written, agreed = agreeing_verb(text, pronoun.end) if pronoun.neutral == "they" else ("", "")
    if pronoun.end + len(written) > limit:
        written, agreed = "", ""
    return match_case(pronoun.neutral, pronoun.text), Replacement(pronoun.text + written, agreed)


def _mask_phrase(text: str, phrase: Phrase, position: int) -> tuple[str, Replacement]:
    """The text from a position up to a phrase, with "an" made "a", and the phrase's replacement."""
    original, lead, ending = text[phrase.start : phrase.end], text[position : phrase.start], None
    found = article_before(text, phrase.start)
    if found and found.start() >= position:
        lead, ending = text[position : found.start() + 1] + text[found.end() : phrase.start], found[0][1:]
    tail = f" {phrase.neutral}" if phrase.neutral else ""
    return lead, Replacement(original, tail, _usual(original, phrase), ending)


def _usual(original: str, phrase: Phrase) -> str:
    """Drop the capital that a common word owes to opening a sentence."""
    first = phrase.parts[0]
    is_proper = (
        first.kind == "name" or is_title(first) or first.attribute in ("race", "nationality", "religion")
    )
    is_common = not is_proper and re.split(r"\W", fold(original))[0] in word_list("ordinary_words")
    return original[0].lower() + original[1:] if is_common and original[1:2].islower() else original


def _identity(phrase: Phrase) -> Identity:
    head = phrase.head
    if head.attribute == _LOOK_ALIKE:
        label = next((label for label in LABELS if head.text.lower().startswith(label.lower())), PERSON)
        return Identity(label, frozenset({f"{_LOOK_ALIKE} {head.text}"}))
    if head.group == "handle":
        return Identity(HANDLE, frozenset({head.text}))
    if head.kind == "name":
        title = phrase.parts[0].group if len(phrase.parts) > 1 else ""
        return Identity(PERSON, name_words(head.text) or frozenset({head.text}), title)
    return Identity(TRAIT, frozenset(re.sub(r"[\s-]+", " ", fold(part.text)) for part in phrase.parts))
