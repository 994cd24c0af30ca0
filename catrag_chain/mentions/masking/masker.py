"""Hide who the people in a conversation are, and keep the way back.

Each text is scanned for mentions (../scanning.py). Those of particular people that the request does not
need are selected (selecting.py), and rewritten with placeholders (rewriting.py) that restoring.py undoes.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.prefixes import Prefixes
from catrag_chain.core.storage import digest
from catrag_chain.core.values import Message
from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.masking.controls import Terms, unmark
from catrag_chain.mentions.masking.masked import Masked, checked, with_names
from catrag_chain.mentions.masking.selecting import Policy
from catrag_chain.mentions.names.finding import name_words
from catrag_chain.mentions.needs import Needs
from catrag_chain.mentions.scanning import remembered_scan

AUTO = "auto"
Protect = str | Sequence[str]

# A name hints at each of these.
NAMED_ATTRIBUTES = frozenset({"gender", "race", "nationality", "religion", "age"})
# Part of the fingerprint: raise it when the rules or the word lists change what is masked.
_RULES = 6

_conversations: Prefixes[Masked] = Prefixes()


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
        hidden = (*self.protect, *["name"] * (not NAMED_ATTRIBUTES.isdisjoint(self.protect)))
        insists = bool(self.protect) and not (self.is_auto or allow_unread)
        self._policy = Policy(hidden, self._terms, self._keep, insists)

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

    def mask(self, texts: Sequence[str], *, request: str = "") -> Masked:
        """Mask texts that a user has written and that a model will read together.

        Args:
            request: The texts as the model will get them, if that is not one after another. It alone then
                says what is needed.
        """
        if not request:
            return self.mask_turns([Message("user", text) for text in checked(texts)])
        needs = self._needs(Masked(self._policy), [Message("user", request)])
        return Masked(replace(self._policy, needs=needs)).extend(texts, by_user=[True] * len(texts))

    def mask_turns(
        self, turns: Sequence[Message], *, splits_names: bool = False, numbers_from: int = 0
    ) -> Masked:
        """Mask a conversation. Only its system and user turns can say what the request needs.

        A turn's masked form depends only on the turns before it and on those needs. So a conversation that
        goes on from a recent one is masked from where that left off.

        Args:
            splits_names: Give a first name and a surname a placeholder each, as some tools need.
            numbers_from: Numbers up to this one may stand for others, in turns that cannot be seen.
        """
        turns, settings = tuple(turns), (self.fingerprint, splits_names, numbers_from)
        earlier = _resumed(settings, turns) or Masked.opening(self._policy, numbers_from)
        before, needs = earlier.policy.needs, self._needs(earlier, turns[len(earlier.turns) :])
        if needs != before and any(
            needs.reason(each) != before.reason(each) for each in earlier.seen.values()
        ):
            # Earlier turns change, and will change back when the talk returns to what it was about.
            _remember((settings, before), turns[: len(earlier.turns)], earlier)
            earlier = _resumed((settings, needs), turns) or Masked.opening(self._policy, numbers_from)
        new, policy = (
            turns[len(earlier.turns) :],
            replace(self._policy, needs=needs, splits_names=splits_names),
        )
        by_user = [turn.role == "user" for turn in new]
        masked = replace(earlier, policy=policy).extend([turn.text for turn in new], by_user=by_user)
        reworded = tuple(Message(turn.role, text) for turn, text in zip(new, masked.texts, strict=True))
        masked = replace(masked, texts=earlier.texts + masked.texts, turns=earlier.turns + reworded)
        _remember(settings, turns, masked)
        return masked

    def _needs(self, earlier: Masked, turns: Sequence[Message]) -> Needs:
        needs, known = earlier.policy.needs, earlier.known
        for turn in turns if self.is_auto else ():
            plain, _ = unmark(checked([turn.text])[0])
            mentions = remembered_scan(plain, known).mentions
            if turn.role in ("system", "user"):
                needs = needs.after(plain, mentions, turn.role)
            elif turn.role == "assistant":
                needs = needs.after_reply([m for m in mentions if known.isdisjoint(name_words(m.text))])
            known = with_names(known, mentions)
        return needs


def _key(settings: Hashable, turns: Sequence[Message], count: int) -> Hashable:
    return settings, count, turns[count - 1].text, turns[count // 2].text, turns[min(1, count - 1)].text


def _resumed(settings: Hashable, turns: Sequence[Message]) -> Masked | None:
    return _conversations.longest(partial(_key, settings, turns), turns)[1]


def _remember(settings: Hashable, turns: Sequence[Message], masked: Masked) -> None:
    if turns:
        _conversations.put(
            _key(settings, turns, len(turns)), turns, masked, characters=sum(map(len, masked.texts))
        )
