"""Personal names, as an open class.

No list holds the world's names, and lists are longest for the best-recorded origins. So the lists
here are of what is not a name: a capitalised word is a name unless it is English, a known place or
brand, or stands where things stand. Lists of names only rescue those that are also words ("Will").
"""

import re
from collections.abc import Set

from catrag_chain.mentions.attributes.descriptors import could_be_noun, is_origin
from catrag_chain.mentions.lexicon import cues, descriptors, given_names, is_person_noun
from catrag_chain.mentions.names.kinds import Kind, is_listed_thing, is_surname, kind_of
from catrag_chain.mentions.names.lower_case import lower_case_names
from catrag_chain.mentions.names.runs import is_shouted, is_titled, name_runs
from catrag_chain.mentions.words import Mention, Words, fold

_FIELD_LABEL = re.compile(r"\b(\w++)\W{0,3}:[^:\n]*+\Z")
_SELF_INTRODUCTIONS = frozenset({"call me", "i am", "i 'm"})
_SIGN_OFFS = frozenset({"regards", "sincerely", "cheers", "thanks", "best", "wishes", "faithfully"})
_ACRONYM_LETTERS = 5


def name_words(name: str) -> frozenset[str]:
    """The folded words by which a name may be mentioned again."""
    return frozenset(word for word in Words(name).folded if len(word) > 1 or not word.isascii())


def find_names(words: Words, known: Set[str] = frozenset()) -> list[Mention]:
    """Every personal name, without its title.

    Args:
        known: Folded words that are already known to be names, as from earlier turns.
    """
    judged = [(run, run.is_name()) for run in (_Run(words, *span) for span in name_runs(words))]
    seen = {word for run, is_name in judged if is_name for word in run.folded}.union(known)
    spans = [run.name_span() for run, is_name in judged if is_name or run.recalls(seen)]
    return [
        Mention(*words.span(*span), "name", "", "name") for span in (*spans, *lower_case_names(words, seen))
    ]


class _Run:
    """A stretch of capitalised words, and the evidence on whether it names a person."""

    def __init__(self, words: Words, first: int, last: int) -> None:
        self.words, self.first, self.last = words, first, last
        self.written = words.written[first : last + 1]
        self.folded = words.folded[first : last + 1]
        self.kinds = list(map(kind_of, self.written))
        self.before, self.after = words.before(first), words.after(last)
        self.two_before = words.before(first - 1) if self.before else ""

    def name_span(self) -> tuple[int, int]:
        """Takes in a leading particle: "al-Rashid", "van Dijk"."""
        first = self.first
        while self.first - first < 2 and self.words.before(first) in cues("particles"):
            first -= 1
        return first, self.last

    def is_name(self) -> bool:
        if is_titled(self.words, self.first) or self._holds_account():
            return True
        if self._is_date() or self._names_thing() or self._is_descriptor():
            return False
        if len(self.folded) > 1 and is_listed_thing(" ".join(self.folded)):
            return False
        if self._is_introduced() or self._acts_as_person():
            return True
        if self._is_acronym():
            return False
        if self._is_full_name():
            return True
        return not self._stands_as_thing() and (Kind.NAME in self.kinds or self._is_doubtful_name())

    def recalls(self, seen: Set[str]) -> bool:
        """Whether this repeats a name found elsewhere."""
        if (
            not set(self.folded) <= seen
            or self._is_date()
            or self._is_descriptor()
            or max(map(len, self.folded)) == 1
        ):
            return False
        if self.kinds[0] is Kind.NAME:
            return True
        is_verb = self.after in cues("determiners") or self.after in cues("person_pronouns")
        return self.before not in ("the", "a", "an") and not (
            is_verb and self.words.opens_sentence(self.first)
        )

    def _holds_account(self) -> bool:
        """True of "the Patel account" and "the Brown loan"."""
        is_framed = self.before == "the" and self.after in cues("accounts") and self.written[0].istitle()
        return is_framed and (self.kinds == [Kind.NAME] or all(map(is_surname, self.folded)))

    def _is_date(self) -> bool:
        if not cues("months").issuperset(self.folded):
            return False
        return self.after[:1].isdigit() or self.before[:1].isdigit() or self.before in cues("before_dates")

    def _is_descriptor(self) -> bool:
        """Christian is a name in "Christian left", but not in "I am Christian" or "a Christian nurse"."""
        if entry := descriptors().get(" ".join(self.folded)):
            if entry.counts == "as_origin":
                return is_origin(self.words, self.first)
            if len(self.folded) > 1:
                return True
        elif not all(word in descriptors() for word in self.folded):
            return " ".join(self.folded[:-1]) in descriptors() and self.folded[-1] in descriptors()
        is_predicate = self.before in cues("copulas") and self.two_before != "name"
        is_attribute = self.before in cues("determiners") or is_person_noun(self.after)
        return is_predicate or is_attribute or self.before in ("one", "other") or self.kinds[0] is Kind.WORD

    def _names_thing(self) -> bool:
        """True of "Acme Ltd", "Victoria Station", "Apache Flink" and "Galaxy S24", not "Nikola Tesla"."""
        if len(self.folded) > 1 and (self.folded[0] in cues("brands") or self.folded[-1][-1].isdigit()):
            return True
        heads = [word for word in self.folded if word in cues("thing_heads")]
        return bool(heads) and not (self.kinds[0] is Kind.NAME and cues("emblems").issuperset(heads))

    def _is_introduced(self) -> bool:
        if self.before == "named" or (self.two_before == "name" and self.before in ("is", "'s", "was")):
            return True
        previous = self.words.folded[self.first - 1] if self.first else ""
        is_signed = previous in _SIGN_OFFS and self.words.gaps[self.first].startswith(",") and not self.after
        is_greeted = self.before in cues("introductions") or self.before in cues("person_objects")
        is_cued = is_signed or is_greeted or f"{self.two_before} {self.before}" in _SELF_INTRODUCTIONS
        return is_cued and self._could_be_anyone()

    def _acts_as_person(self) -> bool:
        if self.before in cues("determiners") or self.before in cues("before_things"):
            return False
        is_described = self.words.text.startswith(", who ", self.words.end(self.last))
        is_owner = self.after == "'s" and Kind.THING not in self.kinds and not self._opens_with_word()
        acts = self.after in cues("person_verbs") and not (len(self.folded) == 1 and self._opens_with_word())
        return (acts or is_described or is_owner or self._has_role()) and self._could_be_anyone()

    def _has_role(self) -> bool:
        """Whether "is a nurse" or the like follows."""
        following = self.words.folded[self.last + 1 : self.last + 4]
        is_stated = self.after in ("is", "was") and len(following) == 3 and following[1] in ("a", "an")
        return is_stated and following[2] in cues("person_nouns")

    def _opens_with_word(self) -> bool:
        return (
            self.words.opens_sentence(self.first) and self.kinds[0] is Kind.WORD and self.written[0].isascii()
        )

    def _could_be_anyone(self) -> bool:
        """With a cue, any word will do, save a brand, a country, a role, a descriptor or an acronym."""
        head = self.folded[-1]
        if self._is_acronym() or all(len(word) == 1 and word.isascii() for word in self.folded):
            return False
        if self.folded[0] in given_names() or Kind.NAME in self.kinds:
            return head not in cues("brands") or len(self.folded) > 1
        is_common = any(head in listed for listed in (descriptors(), cues("brands"), cues("months")))
        is_role = set(self.kinds) == {Kind.WORD} and (is_person_noun(head) or head in cues("addressees"))
        return not (is_common or is_role or head in cues("function_words"))

    def _is_full_name(self) -> bool:
        """Two words or more that could all be names: "Hope Baker", "Sunny Okafor", "Ana G"."""
        if len(self.kinds) < 2 or set(self.kinds) == {Kind.SURNAME_OR_WORD}:
            return False
        if self.folded[-1] in cues("emblems") and self.before not in cues("determiners"):
            return self.kinds[0] is not Kind.THING
        if self.folded[0] in given_names() and (self._fills_line() or self.kinds[0] is Kind.NAME):
            return self.kinds.count(Kind.WORD) <= (self.before not in cues("determiners"))
        kinds = {kind for kind, word in zip(self.kinds, self.folded, strict=True) if len(word) > 1}
        return bool(kinds) and kinds.isdisjoint({Kind.WORD, Kind.THING}) and self.kinds[0] is not Kind.WORD

    def _stands_as_thing(self) -> bool:
        if self.before in ("the", "a", "an", "its"):
            return self.after not in ("family", "household")
        if self.before in ("my", "your", "our"):
            return could_be_noun(self.after) and not self.after.endswith("s")
        if self.before in cues("before_things"):
            return self.after != "'s" and self.two_before not in cues("before_people")
        if self.before in cues("before_places") and self.two_before in cues("journeys"):
            return self.after != "'s"
        return self._is_listed_with_things()

    def _is_listed_with_things(self) -> bool:
        """In "Skills: Helm" and "Python, Polars" the company that a word keeps decides."""
        words, start = self.words, self.words.start(self.first)
        line = words.text[max(0, start - 200) : start].rpartition("\n")[2]
        label = _FIELD_LABEL.search(line) if ":" in line else None
        if label and label[1].lower() in cues("thing_fields") and ". " not in label[0]:
            return True
        earlier = self.first - 1 - (self.before == "and")
        if earlier < 0 or not (self.before == "and" or words.gaps[self.first] in (", ", "/")):
            return False
        is_last = self.after in ("", "and", "or")
        return is_last and words.folded[earlier] in cues("brands") and words.written[earlier][0].isupper()

    def _is_acronym(self) -> bool:
        """Capitals throughout mark a name only at length, in a heading, or in a name that is listed."""
        unknown = [word for word, kind in zip(self.written, self.kinds, strict=True) if kind is not Kind.WORD]
        if not unknown or not all(map(str.isupper, unknown)):
            return False
        if self._is_short_name():
            return False
        if len(self.written) > 1 and all(map(str.isupper, self.written)):
            return not (self._fills_line() or max(map(len, unknown)) > 3)
        return not any(
            len(word) > _ACRONYM_LETTERS or (word[3:] and fold(word) in given_names()) for word in unknown
        )

    def _is_short_name(self) -> bool:
        """Tell "LI WEI" and "AMY APPLIED" from "the ADA" and "an IRA"."""
        is_listed = all(word in given_names() or is_surname(word) for word in self.folded)
        stands_out = self.kinds == [Kind.NAME] and is_shouted(self.words, self.first)
        is_cued = len(self.folded) > 1 or self.after in cues("person_verbs") or stands_out
        return is_listed and is_cued and self.before not in cues("determiners")

    def _fills_line(self) -> bool:
        return self.words.opens_sentence(self.first) and not self.after

    def _is_doubtful_name(self) -> bool:
        """Judge a word that is a name only some of the time."""
        word, kind = self.folded[0], self.kinds[0]
        if len(self.kinds) > 1:
            return kind is Kind.WORD_OR_NAME and self.after in cues("subject_verbs")
        if kind in (Kind.WORD, Kind.THING) or self.after[:1].isdigit():
            return False
        if kind is Kind.PLACE_OR_NAME:
            return not (self.before in cues("before_places") and self.two_before in cues("travel_words"))
        if word in descriptors() and (could_be_noun(self.after) or descriptors()[word].counts != "of_people"):
            return False
        if not self.words.opens_sentence(self.first):
            return word not in cues("function_words") or word in ("will", "may")
        return self._opens_as_name()

    def _opens_as_name(self) -> bool:
        """At a sentence's start: "Mark is", "Rose, come here" and "Smith, John", but not "Mark the date"."""
        gap = self.words.gaps[self.last + 1]
        if gap == ", " and self.last + 1 < len(self.words.written):
            return self.kinds[0] is Kind.WORD_OR_NAME or self.words.written[self.last + 1].istitle()
        if not self.after and gap[:1] in ("", ":", "\r", "\n"):
            return self.folded[0] in given_names()
        is_inflected = self.after.endswith(("ed", "s")) and not self.after.endswith(("ss", "us", "is", "as"))
        is_verb = is_inflected and self.after != "its" and self.kinds[0] is Kind.WORD_OR_NAME
        return is_verb or self.after in cues("subject_verbs")
