"""Personal names, as an open class.

No list holds the world's names, and lists are longest for the best-recorded origins. So the lists
here are of what is not a name: a capitalised word is a name unless it is English, a known place or
brand, or stands where things stand. Lists of names only rescue those that are also words ("Will").
"""

import re
from collections.abc import Iterator, Set
from enum import Enum, auto
from functools import lru_cache

from catrag_chain.mentions.lexicon import cues, descriptors, given_names, is_person_noun, word_list
from catrag_chain.mentions.words import HYPHENS, JOINERS, SPACES, Mention, Words, fold

_RUN_WORDS = 8
_INNER_CAPITAL = re.compile(r"(?:Ma?c|D[aeiu]|L[ae]|Ja|Ke|Ty|Van|Fitz|Al|El|\w['’])[A-Z][^A-Z]+")
_FIELD_LABEL = re.compile(r"(\w+)\W{0,3}:[^:\n]*\Z")
_SELF_INTRODUCTIONS = frozenset({"name is", "name 's", "call me", "i am", "i 'm"})


class _Kind(Enum):
    NAME = auto()  # Listed as a name and nothing else, or on no list at all.
    WORD_OR_NAME = auto()  # "Will", "Hope", "Tao".
    PLACE_OR_NAME = auto()  # "Jordan", "Austin".
    SURNAME_OR_WORD = auto()  # "Baker", "White".
    THING = auto()  # "Paris", "Python", "PostgreSQL".
    WORD = auto()


def _is_english(word: str) -> bool:
    return word in word_list("ordinary_words") or word in cues("new_words") or word in cues("function_words")


def _is_listed_thing(phrase: str) -> bool:
    return phrase in cues("brands") or phrase in word_list("proper_nouns")


@lru_cache(maxsize=65_536)
def _kind(written: str) -> _Kind:
    word = fold(written)
    is_word = _is_english(word) or word in descriptors() or word in cues("months") or len(word) == 1
    is_surname = word in word_list("surnames") or word in cues("surnames")
    if word in cues("brands") or word in cues("mostly_places") or not re.fullmatch(r"\D+", word):
        return _Kind.THING
    if word in given_names() and is_word:
        return _Kind.WORD_OR_NAME
    if is_word or not written[0].isupper():
        return _Kind.SURNAME_OR_WORD if is_surname else _Kind.WORD
    if word in word_list("proper_nouns"):
        return _Kind.PLACE_OR_NAME if word in given_names() or is_surname else _Kind.THING
    if word in given_names() or is_surname:
        return _Kind.WORD_OR_NAME if word in word_list("rare_words") else _Kind.NAME
    if not (written[1:].islower() or written.isupper() or _INNER_CAPITAL.fullmatch(written)):
        return _Kind.THING
    return _Kind.WORD_OR_NAME if word in word_list("rare_words") else _Kind.NAME


def name_words(name: str) -> frozenset[str]:
    """The folded words by which a name may be mentioned again."""
    return frozenset(word for word in Words(name).folded if len(word) > 1 or not word.isascii())


def find_names(words: Words, known: Set[str] = frozenset()) -> list[Mention]:
    """Every personal name, without its title.

    Args:
        known: Folded words that are already known to be names, as from earlier turns.
    """
    runs = [_Run(words, *trimmed) for run in _runs(words) if (trimmed := _trim(words, *run))]
    verdicts = [run.is_name() for run in runs]
    seen = {
        word for run, verdict in zip(runs, verdicts, strict=True) if verdict for word in run.folded
    } | known
    spans = [
        run.name_span() for run, verdict in zip(runs, verdicts, strict=True) if verdict or run.recalls(seen)
    ]
    spans += _lower_case_names(words, seen)
    return [Mention(*words.span(*span), "name", "", "name") for span in spans]


def _is_capitalised(written: str) -> bool:
    """Scripts without capitals count, so that a cue can mark a name written in one."""
    first = written[0]
    return first.isalpha() and (not first.islower() or written[1:3].lstrip("'’").istitle()) and written != "I"


def _runs(words: Words) -> Iterator[tuple[int, int]]:
    """The first and last word of each stretch of capitalised words."""
    last = -1
    for first, written in enumerate(words.written):
        if first > last and not written.islower() and _is_capitalised(written):
            last = first
            while last - first < _RUN_WORDS and (step := _step(words, last)):
                last += step
            yield first, last


def _step(words: Words, last: int) -> int:
    """How many more words belong to the stretch: "Ji-woo", "J. Smith", "Ana de la Cruz"."""
    for index in range(last + 1, min(last + 4, len(words.written))):
        gap, word = words.gaps[index], words.folded[index]
        is_initial = (
            len(words.written[index - 1]) == 1 and gap in (".", ". ") and word not in cues("function_words")
        )
        if not (gap in JOINERS or gap == "_" or is_initial):
            break
        if _is_capitalised(words.written[index]):
            return index - last
        if gap in HYPHENS and word.isalpha() and (len(word) < 4 or not _is_english(word)):
            return index - last
        if word not in cues("particles"):
            break
    return 0


def _trim(words: Words, first: int, last: int) -> tuple[int, int] | None:
    """Drop the titles, roles and sentence openers before a name, and the roles after it."""
    while first <= last and _leads_in(words, first, last):
        first += 1
    while (
        last > first
        and _kind(words.written[last]) is _Kind.WORD
        and words.folded[last] in cues("after_names")
    ):
        last -= 1
    return (first, last) if first <= last else None


def _leads_in(words: Words, index: int, last: int) -> bool:
    word, kind = words.folded[index], _kind(words.written[index])
    if word in cues("gendered_titles") or word in cues("titles") or word in cues("introductions"):
        return index < last or not _is_titled(words, index)
    if _is_titled(words, index) or word in cues("thing_heads") or words.gaps[index + 1] in HYPHENS:
        return False
    if word in cues("function_words") and words.opens_sentence(index):
        return not _opens_name(words, index, last)
    if kind is not _Kind.WORD or len(word) == 1 or word in cues("particles") or not word.isascii():
        return False
    if index < last and words.folded[index + 1] in cues("surnames") and word.endswith("ing"):
        return False
    return is_person_noun(word) or word in descriptors() or words.opens_sentence(index)


def _opens_name(words: Words, index: int, last: int) -> bool:
    """Tell "Will Smith applied" and "He Jiankui" from "Will Maria apply?"."""
    if words.folded[index] in ("will", "may", "he", "do", "an") and index < last:
        rest = words.text[words.end(last) : words.end(last) + 200]
        return not re.match(r"[^.!\n]*\?", rest) or words.after(last) in cues("subject_verbs")
    return words.folded[index] in ("will", "may") or words.gaps[index + 1] in (".", ". ")


def _is_titled(words: Words, first: int) -> bool:
    if first == 0 or words.gaps[first].removeprefix(".") not in SPACES:
        return False
    title, is_short = words.folded[first - 1], words.gaps[first] in SPACES or len(words.folded[first - 1]) < 5
    is_title = title in cues("gendered_titles") or title in cues("titles")
    return (
        is_title and is_short and words.written[first - 1][0].isupper() and words.written[first - 1] != "MS"
    )


class _Run:
    """A stretch of capitalised words, and the evidence on whether it names a person."""

    def __init__(self, words: Words, first: int, last: int) -> None:
        self.words, self.first, self.last = words, first, last
        self.folded = words.folded[first : last + 1]
        self.kinds = [_kind(written) for written in words.written[first : last + 1]]
        self.before, self.after = words.before(first), words.after(last)
        self.two_before = words.before(first - 1) if self.before else ""

    def name_span(self) -> tuple[int, int]:
        """Takes in a leading particle: "al-Rashid", "van Dijk"."""
        first = self.first
        while self.first - first < 2 and self.words.before(first) in cues("particles"):
            first -= 1
        return first, self.last

    def is_name(self) -> bool:
        if _is_titled(self.words, self.first):
            return True
        if self._is_date() or self._has_thing_head():
            return False
        if self._is_introduced() or self._acts_as_person():
            return True
        if _is_listed_thing(" ".join(self.folded)) and self.kinds != [_Kind.PLACE_OR_NAME] * len(self.kinds):
            return self._is_full_name() and self.before not in cues("before_things")
        if self._stands_as_thing() or self._is_acronym():
            return False
        return (
            self._is_full_name()
            or (_Kind.NAME in self.kinds and not self._modifies_thing())
            or self._is_lone_name()
        )

    def recalls(self, seen: Set[str]) -> bool:
        """Whether this repeats a name found elsewhere."""
        if not seen.issuperset(self.folded) or self._is_date() or len(self.folded[0]) == 1:
            return False
        is_verb = self.words.opens_sentence(self.first) and self.kinds[0] is not _Kind.NAME
        return not (is_verb and (self.after in cues("determiners") or self.after in cues("person_pronouns")))

    def _is_date(self) -> bool:
        if not cues("months").issuperset(self.folded):
            return False
        numbered = self.after[:1].isdigit() or self.before[:1].isdigit()
        return numbered or self.before in cues("before_dates") or self.two_before in cues("months")

    def _has_thing_head(self) -> bool:
        return any(word in cues("thing_heads") and word not in given_names() for word in self.folded)

    def _is_introduced(self) -> bool:
        if self.before == "named" or self.two_before == "name":
            return True
        is_greeted = self.before in cues("introductions") or self.before in cues("person_objects")
        is_cued = is_greeted or f"{self.two_before} {self.before}" in _SELF_INTRODUCTIONS
        return is_cued and self._could_be_anyone()

    def _could_be_anyone(self) -> bool:
        """With a cue, any word will do, save a brand, a role, a descriptor or an acronym."""
        head = self.folded[-1]
        if head in cues("brands") or self._is_acronym() or len(head) == 1:
            return False
        is_common = head in descriptors() or head in cues("function_words") or head in cues("addressees")
        return set(self.kinds) != {_Kind.WORD} or not (is_common or is_person_noun(head))

    def _acts_as_person(self) -> bool:
        if self.before in cues("determiners") or self.before in cues("before_things"):
            return False
        is_country = " ".join(self.folded) in descriptors() and self.kinds[0] is _Kind.WORD
        return self.after in cues("person_verbs") and not is_country and self._could_be_anyone()

    def _is_full_name(self) -> bool:
        """Two words or more, led by a name or ending in one: "Hope Baker", "Sunny Okafor"."""
        if len(self.kinds) < 2 or any(word in cues("brands") for word in self.folded):
            return False
        is_given = self.folded[0] in given_names() and self.kinds[0] is not _Kind.WORD
        if (is_given and _Kind.WORD not in self.kinds[1:]) or (is_given and len(self.folded[1]) == 1):
            return True
        return self.kinds[0] is _Kind.SURNAME_OR_WORD and self.folded[-1] in given_names()

    def _stands_as_thing(self) -> bool:
        if self.before in ("the", "a", "an", "its"):
            return self.after not in ("family", "household") and not self._is_full_name()
        if self.before in cues("before_things"):
            is_person = self.after == "'s" or self.two_before in cues("before_people")
            return not is_person and not self._is_full_name()
        return self._is_listed_with_things() and not self._is_full_name()

    def _is_listed_with_things(self) -> bool:
        """In "Skills: Helm", "Python, Polars" and "Ibadan, Nigeria" the company a word keeps decides."""
        words, start = self.words, self.words.start(self.first)
        label = _FIELD_LABEL.search(words.text, max(0, start - 200), start)
        if label and label[1].lower() in cues("thing_fields") and ". " not in label[0]:
            return True
        if self.folded[0] in given_names() and self.kinds[0] is _Kind.NAME:
            return False
        earlier = self.first - 1 - (self.before == "and")
        if earlier >= 0 and (self.before == "and" or words.gaps[self.first] in (", ", "/")):
            if words.folded[earlier] in cues("brands") and words.written[earlier][0].isupper():
                return self.after not in cues("subject_verbs") or self.after == "and"
        return False

    def _is_acronym(self) -> bool:
        """Capitals throughout mark a name only at length, or in a name that is listed."""
        written = self.words.written[self.first : self.last + 1]
        unknown = [word for word, kind in zip(written, self.kinds, strict=True) if kind is not _Kind.WORD]
        if not all(word.isupper() for word in unknown) or not unknown:
            return False
        if len(written) > 1 and all(word.isupper() for word in written) and self._fills_line():
            return False
        return not any(len(word) > 5 or (len(word) > 3 and fold(word) in given_names()) for word in unknown)

    def _fills_line(self) -> bool:
        gaps = self.words.gaps
        is_last = self.last + 2 == len(gaps)
        return (self.first == 0 or "\n" in gaps[self.first]) and (
            is_last or not self.words.linked(self.last + 1)
        )

    def _modifies_thing(self) -> bool:
        """Whether a version number or a known brand goes with it: "Galaxy S24", "Apache Flink"."""
        return any(word in cues("brands") or not re.fullmatch(r"\D+", word) for word in self.folded)

    def _is_lone_name(self) -> bool:
        """Judge words that are names only some of the time."""
        if _Kind.WORD in self.kinds or _Kind.THING in self.kinds or self.after[:1].isdigit():
            return False
        if len(self.kinds) > 1:
            return set(self.kinds) != {_Kind.SURNAME_OR_WORD}
        word, kind = self.folded[0], self.kinds[0]
        is_subject = self.after in cues("subject_verbs") or self.after.endswith(("ed", "s"))
        if word in descriptors() and (descriptors()[word].counts != "as_origin" or not is_subject):
            return (
                descriptors()[word].counts == "as_origin"
                and word in cues("named_countries")
                and not self._is_place()
            )
        if kind is _Kind.PLACE_OR_NAME:
            return not self._is_place()
        if not self.words.opens_sentence(self.first):
            return word not in cues("function_words") or word in ("will", "may")
        is_addressed = self.words.gaps[self.last + 1].startswith(",") and word in given_names()
        is_subject = is_subject and self.after not in ("this", "his", "us", "as", "its")
        return kind is _Kind.WORD_OR_NAME and (is_subject or is_addressed)

    def _is_place(self) -> bool:
        return self.before in cues("before_places") and self.two_before in cues("travel_words")


def _lower_case_names(words: Words, seen: Set[str]) -> Iterator[tuple[int, int]]:
    """Names typed without capitals: listed or seen before, or introduced, and never English words."""
    last = -1
    for first, word in enumerate(words.folded):
        is_cued = first > 1 and words.folded[first - 2] == "name" and words.folded[first - 1] in ("is", "'s")
        is_known = len(word) > 3 and (word in given_names() or word in seen)
        if first > last and (is_cued or is_known) and _is_unknown_lower_case(words, first):
            last = first
            while last - first < 2 and words.after(last) and _is_unknown_lower_case(words, last + 1):
                last += 1
            yield first, last


def _is_unknown_lower_case(words: Words, index: int) -> bool:
    word = words.folded[index]
    if not words.written[index].islower() or not word.isalpha() or _is_english(word):
        return False
    return word not in cues("brands") and (
        word not in word_list("rare_words") or word in cues("lower_case_names")
    )
