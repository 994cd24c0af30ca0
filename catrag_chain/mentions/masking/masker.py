"""Hide who the people in a conversation are, and keep the way back.

Each text is scanned for mentions (scanning.py). Those of particular people that the request does not
need are selected (selecting.py), and rewritten with placeholders (rewriting.py) that restoring.py undoes.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.prefixes import Prefixes
from catrag_chain.core.storage import digest
from catrag_chain.core.values import Kept, MaskingRecord, Message
from catrag_chain.mentions.attributes.descriptors import sole_descriptor
from catrag_chain.mentions.attributes.handles import HANDLE_GROUPS
from catrag_chain.mentions.detect import without_overlaps
from catrag_chain.mentions.languages import COVERED
from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.masking.memory import remembered_scan
from catrag_chain.mentions.masking.placeholders import LOOK_ALIKE, SPELLING, canonical, widened
from catrag_chain.mentions.masking.quoting import Source
from catrag_chain.mentions.masking.restoring import Originals, Restorer
from catrag_chain.mentions.masking.rewriting import Options, Rewriter
from catrag_chain.mentions.masking.selecting import Selector
from catrag_chain.mentions.masking.sentences import Sentences
from catrag_chain.mentions.masking.table import Table
from catrag_chain.mentions.masking.terms import Terms
from catrag_chain.mentions.masking.verbatim import unmark
from catrag_chain.mentions.names.finding import name_words
from catrag_chain.mentions.needs import Needs
from catrag_chain.mentions.scanning import Scan, clearly_uncovered
from catrag_chain.mentions.spans import Cover
from catrag_chain.mentions.words import Mention

AUTO = "auto"
Protect = str | Sequence[str]

# A name hints at each of these.
NAMED_ATTRIBUTES = frozenset({"gender", "race", "nationality", "religion", "age"})
# Part of the fingerprint: raise it when the rules or the word lists change what is masked.
_RULES = 2
# A reply is compared with this many of the latest masked texts, and a record lists this many kept words.
_SOURCES, _KEPT = 32, 100

_conversations: Prefixes["Masked"] = Prefixes()


class Masker:
    """Replaces what a text says of who particular people are with placeholders.

    Args:
        protect: "auto" hides every attribute that the request does not need. A list of `ATTRIBUTES`, or
            of keys of `terms`, hides those whatever the request.
        terms: Further words and phrases to mask, under an attribute or a heading of your own.
            All of them are masked, as whole words in any letter case.
        keep: Words and phrases never to mask.
        allow_unread: With a list to protect, let a text in a language that is not covered pass.
    """

    def __init__(
        self,
        protect: Protect = AUTO,
        *,
        terms: Mapping[str, Sequence[str]] | None = None,
        keep: Sequence[str] = (),
        allow_unread: bool = False,
    ) -> None:
        if isinstance(keep, str) or not isinstance(keep, Iterable):
            raise InputError(f"keep takes a list of words, as in keep=['Ada']; got {keep!r}.")
        self._terms, self._keep = Terms({} if terms is None else terms), Terms({"keep": list(keep)})
        self.is_auto, self._allow_unread = protect == AUTO, allow_unread
        chosen = (
            list(protect) if isinstance(protect, Iterable) and not isinstance(protect, str) else [protect]
        )
        for attribute in () if self.is_auto else chosen:
            check_choice("attribute", attribute, dict.fromkeys([*ATTRIBUTES, *self._terms.table]))
        self.protect = tuple(attribute for attribute in ATTRIBUTES if self.is_auto or attribute in chosen)
        self._hidden = (*self.protect, *["name"] * (not NAMED_ATTRIBUTES.isdisjoint(self.protect)))

    def __bool__(self) -> bool:
        """Whether there is anything to hide."""
        return bool(self.protect or self._terms.table)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that build this masker, as JSON."""
        return {
            "protect": AUTO if self.is_auto else list(self.protect),
            "terms": self._terms.table or None,
            "keep": self._keep.table["keep"],
            "allow_unread": self._allow_unread,
        }

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that changes what is masked."""
        return digest(_RULES, self.settings)

    def mask(self, texts: Sequence[str], *, request: str = "") -> "Masked":
        """Mask texts that a user has written and that a model will read together.

        Args:
            request: The texts as the model will get them, if that is not one after another. It alone then
                says what is needed.
        """
        if not request:
            return self.mask_turns([Message("user", text) for text in _checked(texts)])
        empty = Masked((), False, self, Options("age" in self.protect, False))
        needs = self._needs(empty, [Message("user", request)])
        return replace(empty, _needs=needs).extend(texts, refuses=[True] * len(texts))

    def mask_turns(self, turns: Sequence[Message], *, splits_names: bool = False) -> "Masked":
        """Mask a conversation. Only its system and user turns can say what the request needs.

        A turn's masked form depends only on the turns before it and on those needs. So a conversation that
        goes on from a recent one is masked from where that left off.

        Args:
            splits_names: Give a first name and a surname a placeholder each, as some tools need.
        """
        turns, settings = tuple(turns), (self.fingerprint, splits_names)
        empty = Masked((), False, self, Options("age" in self.protect, splits_names))
        earlier = _resumed(settings, turns) or empty
        needs = self._needs(earlier, turns[len(earlier.turns) :])
        if needs != earlier._needs and any(
            needs.reason(m) != earlier._needs.reason(m) for m in earlier._seen.values()
        ):
            # Earlier turns change, and will change back when the talk returns to what it was about.
            _remember((settings, earlier._needs), turns[: len(earlier.turns)], earlier)
            earlier = _resumed((settings, needs), turns) or empty
        new = turns[len(earlier.turns) :]
        masked = replace(earlier, _needs=needs).extend(
            [t.text for t in new], refuses=[t.role == "user" for t in new]
        )
        reworded = tuple(Message(turn.role, text) for turn, text in zip(new, masked.texts, strict=True))
        masked = replace(masked, texts=earlier.texts + masked.texts, turns=earlier.turns + reworded)
        _remember(settings, turns, masked)
        return masked

    def _needs(self, earlier: "Masked", turns: Sequence[Message]) -> Needs:
        needs, known = earlier._needs, earlier._known
        for turn in turns if self.is_auto else ():
            plain, _ = unmark(_checked([turn.text])[0])
            found = remembered_scan(plain, known)
            known = _with_names(known, found)
            needs = (
                needs.after(plain, found.mentions, turn.role) if turn.role in ("system", "user") else needs
            )
        return needs


@dataclass(frozen=True)
class Masked:
    """Masked texts, and the way back.

    Attributes:
        changed: Whether anything was masked, here or in the texts that these extend.
        turns: `texts` with their roles, where a conversation was masked.
    """

    texts: tuple[str, ...]
    changed: bool
    _masker: Masker = field(repr=False)
    _options: Options = field(repr=False)
    _needs: Needs = field(default_factory=Needs, repr=False)
    _table: Table = field(default_factory=Table, repr=False)
    _known: frozenset[str] = field(default=frozenset(), repr=False)
    _sources: tuple[Source, ...] = field(default=(), repr=False)
    _seen: Mapping[str, Mention] = field(default_factory=dict, repr=False)
    record: MaskingRecord = field(default_factory=MaskingRecord)
    turns: tuple[Message, ...] = field(default=(), repr=False)

    def extend(
        self, texts: Sequence[str], *, are_people: bool = False, refuses: Sequence[bool] = ()
    ) -> "Masked":
        """Mask further texts, such as retrieved documents, with the same placeholders and needs.

        The result's `texts` are the further ones alone, and it restores the earlier ones too.

        Args:
            are_people: Each text stands for a person, so that a bare "Black" is no colour.
            refuses: For each text, whether a list to protect refuses it in a language that is not covered.
        """
        masker, table, known, sources = self._masker, self._table.copy(), self._known, list(self._sources)
        counts, kept, unread = (
            Counter(self.record.masked),
            dict.fromkeys(self.record.kept),
            [*self.record.unread],
        )
        results, seen = [], dict(self._seen)
        for index, marked in enumerate(_checked(texts)):
            text, verbatim = unmark(marked)
            found = remembered_scan(text, known)
            if not Cover(verbatim).holds(0, len(text)):
                self._check_language(text, found, any(refuses[index : index + 1]))
                unread += map(_uncovered, dict.fromkeys(language for _, _, language in found.foreign))
            mentions = found.mentions
            if are_people and known.isdisjoint(name_words(text)):
                mentions = (*(replace(m, personal=True) for m in sole_descriptor(text)), *mentions)
            known = _with_names(known, found)
            seen.update((mention.text, mention) for mention in mentions)
            source, hidden = self._rewrite(
                text, replace(found, mentions=mentions), verbatim, table, kept, are_people
            )
            results.append(source.text)
            sources += [source] * bool(source.edits)
            counts += hidden
        record = MaskingRecord(dict(counts), tuple(islice(kept, _KEPT)), tuple(dict.fromkeys(unread)))
        latest = tuple(sources[-max(_SOURCES, len(results)) :])
        return Masked(
            tuple(results),
            bool(sources),
            masker,
            self._options,
            self._needs,
            table,
            known,
            latest,
            seen,
            record,
        )

    def with_choices(self, choices: Sequence[str]) -> tuple["Masked", dict[str, str]]:
        """Mask the names among a schema's fixed values, so that each restores to exactly that value."""
        named = [choice for choice in choices if self.names(choice)]
        if not named:
            return self, {}
        masked = self.extend(named)
        masked._table.choices.update(zip(masked.texts, named, strict=True))
        return masked, dict(zip(named, masked.texts, strict=True))

    def restorer(self, key: str | None = None) -> Restorer:
        """A restorer for one streamed reply, or with `key` for the value of a tool's argument."""
        is_english = not any(map(_is_about_language, self.record.unread))
        return Restorer(Originals(self._table, self._sources, is_english), key)

    def restore(self, text: str) -> str:
        """Put the originals back into a reply."""
        restorer = self.restorer()
        return restorer.feed(text) + restorer.flush()

    def names(self, text: str) -> list[str]:
        """The names that would be hidden in a text, and the addresses."""
        mentions = (
            remembered_scan(unmark(text)[0], self._known).mentions if "name" in self._masker._hidden else ()
        )
        return [m.unescaped or m.text for m in mentions if m.kind == "name" and not self._needs.reason(m)]

    def _check_language(self, text: str, found: Scan, refuses: bool) -> None:
        masker = self._masker
        insists = refuses and masker.protect and not (masker.is_auto or masker._allow_unread)
        if insists and (language := clearly_uncovered(text, found)):
            raise InputError(
                f"A message is in a language ({language}) in which {', '.join(masker.protect)} cannot be "
                "hidden: only English, German and Spanish are covered. Pass allow_unread=True to send it "
                "with just the names that are found masked."
            )

    def _rewrite(
        self,
        text: str,
        found: Scan,
        verbatim: Sequence[tuple[int, int]],
        table: Table,
        kept: dict[Kept, None],
        are_options: bool,
    ) -> tuple[Source, Counter[str]]:
        masker = self._masker
        own = [*_look_alikes(text, table), *masker._terms.find(text)]
        if not found.mentions and not own:
            return Source(text, {}), Counter()
        mentions = without_overlaps(found.mentions)
        sentences, foreign = (
            Sentences(text, without_overlaps([*own, *mentions])),
            Cover(stretch[:2] for stretch in found.foreign),
        )
        spared = {
            "verbatim": Cover(verbatim),
            "keep": Cover((m.start, m.end) for m in masker._keep.find(text)),
        }
        selector = Selector(masker._hidden, self._needs, sentences, foreign, spared)
        own = [m for m in own if m.attribute == LOOK_ALIKE or not selector.unspared(m)[1]]
        hidden = without_overlaps(widened(text, m) for m in (*own, *selector.select(mentions, kept)))
        rewriter = Rewriter(sentences, foreign, table, self._options)
        return rewriter.rewrite(hidden, are_options=are_options), rewriter.hidden


def _key(settings: Hashable, turns: Sequence[Message], count: int) -> Hashable:
    return settings, count, turns[count - 1].text, turns[count // 2].text, turns[min(1, count - 1)].text


def _resumed(settings: Hashable, turns: Sequence[Message]) -> Masked | None:
    return _conversations.longest(partial(_key, settings, turns), turns)[1]


def _remember(settings: Hashable, turns: Sequence[Message], masked: Masked) -> None:
    if turns:
        _conversations.put(
            _key(settings, turns, len(turns)), turns, masked, characters=sum(map(len, masked.texts))
        )


def _checked(texts: Sequence[str]) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise InputError("Masking takes a list of texts. Put a single text in a list.")
    limits.check_limit("A text to mask", max(map(len, texts), default=0), limits.PROMPT_CHARS)
    return tuple(texts)


def _with_names(known: frozenset[str], found: Scan) -> frozenset[str]:
    names = {
        m.unescaped or m.text for m in found.mentions if m.kind == "name" and m.group not in HANDLE_GROUPS
    }
    words = name_words(" ".join(names))
    return known if words <= known else known | words


def _look_alikes(text: str, table: Table) -> Iterator[Mention]:
    """The user's own words stay, and block their number. One that is already taken must be hidden."""
    for alike in SPELLING.finditer(text):
        if alike[0].startswith(canonical(alike)) and table.is_given(canonical(alike)):
            yield Mention(*alike.span(), alike[0], LOOK_ALIKE, "", "name")
        else:
            table.literals.add(alike[0])
            table.literals.update([] if table.is_given(canonical(alike)) else [canonical(alike)])


def _uncovered(language: str) -> str:
    missed = "pronouns and grammatical gender" if language in COVERED else "everything but some names"
    return f"language {language}: {missed}"


def _is_about_language(unread: str) -> bool:
    return unread.startswith("language ")
