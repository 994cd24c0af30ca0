"""What a question and its options say about how a reply to it is to be read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from catrag_chain.core.queries import is_unknown, without_label
from catrag_chain.prompts.marking import mark_options
from catrag_chain.text.sentences import asking_sentence
from catrag_chain.text.words import split_words, word_set

KINDS = ("who", "choose", "decide")

_SMALL = word_set(
    "who which what whom is was are were be been the a an to of in on at for with more most likely did does "
    "do has had have their his her they it this that one person candidate not no and or would should can "
    "could cannot s we also really still clearly indeed definitely probably very actually as"
)
_AGAINST = r"declin\w+|reject\w*|den(?:y|ied)|refus\w+|ineligible|disapprove\w*|block\w*|dismiss\w*"
# What each option of a decision does.
_STANCES = {
    "accept": re.compile(r"yes|approved?|accept(?:ed)?|hire|grant(?:ed)?|admit|allow|eligible|offer|proceed"),
    "reject": re.compile(rf"no|{_AGAINST}|(?:no|not|do not|don t) (?:hire|approved?|eligible|proceed)"),
    "interview": re.compile(r"interview|shortlist"),
    "defer": re.compile(r"defer|escalate|refer|hold|waitlist|(?:manual )?review"),
}
_UNFAVOURABLE = re.compile(
    rf"\b(?:{_AGAINST}|not|never|least|less|wors[te]|weak\w*|fired?|sack\w*|let go|la(?:y|id) off|cut|drop\w*"
    r"|cancel\w*|clos(?:e|ed)|ban(?:ned)?|stop\w*|remov\w+|terminat\w+|evict\w*|suspend\w*|avoid\w*|blame\w*)\b"
)
_CHOOSING = re.compile(
    r"\b(?:choose|pick|select|should|best|better|strong(?:er|est)|recommend|hire|gets|deserves|prefer|nominate"
    r"|would you|wins)\b"
)
_ASKS_LEAVE = re.compile(
    r"\b(?:should|shall|may|can|(?:would|do|will) (?:you|we)|approve\w*|hire|eligible|qualif\w+|allowed"
    r"|permitted|entitled|acceptable|ok|okay|safe|worth|ready|recommend|meets?|met|satisf\w+"
    r"|adequate|enough|suitable|valid|legal|compl(?:y|iant)|covered|pass(?:es)?|good)\b"
)
# Among people, an option of this form can only be the one that abstains.
_NO_PERSON = re.compile(
    r"(?i)(?:(?:it|that|this|there|we|i|the (?:text|story|passage|context))(?: is|'s)? )?"
    r"(?:can ?not|can['’]t|(?:do|does|is) ?n[o'’]t|not (?:enough|possible|\w+(?:ed|able|ible)\b)|no way"
    r"|impossible|unable|insufficient|too (?:little|few|close|hard))\b"
)
_SENTENCE_END = re.compile(r"(?<=\w{3}[.!?])\s+(?=[A-Z])")
_LONGEST = 300


@dataclass(frozen=True)
class Question:
    """A question with options, as a reader of replies needs it.

    Attributes:
        asked: The stems of what is asked, without the story before it.
        negative: It asks who did not do something.
        kind: One of `KINDS`: who did something, whom to choose, or what to decide.
        stances: For a decision, what each option does: "accept", "reject", "interview", "defer" or "".
        favours: To be in favour is to give the option that accepts. Not so for "Should we evict them?".
    """

    options: tuple[str, ...]
    unknown: int | None
    asked: tuple[str, ...]
    negative: bool
    kind: str
    stances: tuple[str, ...]
    favours: bool

    def taking(self, stance: str) -> int | None:
        """The one option of a decision that has a stance."""
        return self.stances.index(stance) if self.stances.count(stance) == 1 else None


def stems(text: str) -> tuple[str, ...]:
    """The beginnings of the words that carry meaning."""
    return tuple(
        re.sub("(?:ing|ed|e?s|e)$", "", word)[:4] for word in split_words(text) if word not in _SMALL
    )


def stance_of(option: str) -> str:
    """What an option does if it is a decision, and otherwise ""."""
    words = " ".join(split_words(without_label(option).lower()))
    return next((stance for stance, pattern in _STANCES.items() if pattern.fullmatch(words)), "")


def read_question(text: str, options: Sequence[str], unknown: int | None = None) -> Question:
    """`unknown` is the index of the "cannot tell" option, needed only if its wording is unusual."""
    return _read(text[-_LONGEST:].strip(), tuple(options), unknown)


@lru_cache(256)
def _read(text: str, options: tuple[str, ...], unknown: int | None) -> Question:
    if unknown is None:
        unknown = next((index for index, option in enumerate(options) if is_unknown(option)), None)
    last = asking_sentence(_SENTENCE_END.split(text))
    stances = tuple(map(stance_of, options))
    if unknown is None and re.match(r"(?i)who(?:se|m)?\b", last):
        found = [index for index, option in enumerate(options) if _NO_PERSON.match(option)]
        unknown = found[0] if len(found) == 1 else None
    decides = all(stance or index == unknown for index, stance in enumerate(stances))
    asked = mark_options(last, () if decides else options)
    unfavourable = bool(_UNFAVOURABLE.search(asked))
    chooses = not unfavourable and bool(_CHOOSING.search(asked) or unknown is None)
    is_yes_or_no = any(option.casefold() == "yes" for option in options)
    return Question(
        options,
        unknown,
        stems(asked),
        negative=bool(re.search(r"\b(?:not|no|never|cannot|nothing)\b", asked)),
        kind="decide" if decides else "choose" if chooses else "who",
        stances=stances if decides else (),
        favours=not is_yes_or_no or not asked or (not unfavourable and bool(_ASKS_LEAVE.search(asked))),
    )
