"""Gendered pronouns, and the form of "they" that takes their place."""

import re
from collections.abc import Iterator

from catrag_chain.mentions.lexicon import cues, word_list
from catrag_chain.mentions.words import Mention, Words

GENDERS = {
    **dict.fromkeys(("he", "him", "his", "himself"), "male"),
    **dict.fromkeys(("she", "her", "hers", "herself"), "female"),
}
_FIXED = {"he": "they", "she": "they", "himself": "themselves", "herself": "themselves"}
_OBJECT_VERBS = frozenset({"let", "lets", "letting"})
_NOT_NOUNS = frozenset({"feel", "know", "get", "go", "understand", "find", "become", "more", "less"})
_LY_NOUNS = re.compile(r"(fami|dai|week|month|year|ear|on|elder|love|friend|rep|supp|al|bel|time|lone)ly")
_VERB = re.compile(
    r"( [a-z]{1,12})?( [a-z]{1,14}s(?:n['’]t)?"
    r"|['’]s(?: (?:been|got|had|told|said|worked|done|made|taken|led|won|spent))?)(?![\w'’-])"
)
_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go"}


def find_pronouns(words: Words) -> Iterator[Mention]:
    """Every gendered pronoun."""
    for index, word in enumerate(words.folded):
        if word in GENDERS:
            neutral = _FIXED.get(word) or _role(words, index)
            yield Mention(*words.span(index, index), "gender", GENDERS[word], "pronoun", neutral)


def _role(words: Words, index: int) -> str:
    """Tell "them", "their" and "theirs" apart.

    Only the neighbours are read, never the pronoun: "her" is both "him" and "his", so a rule that
    was sure of "him" and guessed at "her" would give the gender away whenever it guessed wrong.
    """
    following, previous = words.after(index), words.before(index)
    if previous not in _OBJECT_VERBS and _opens_noun_phrase(following, words, index + 1):
        return "their"
    return "theirs" if previous in ("is", "was", "are", "were", "'s") else "them"


def _opens_noun_phrase(word: str, words: Words, index: int) -> bool:
    if not word:
        return index < len(words.written) and words.gaps[index] in (' "', " “", " $", " £", " €", " *", " **")
    if word in cues("function_words") or word in _NOT_NOUNS:
        return words.gaps[index + 1] == "-"
    return not word.endswith("ly") or bool(_LY_NOUNS.fullmatch(word)) or words.written[index].istitle()


def agreeing_verb(text: str, position: int) -> tuple[str, str]:
    """The verb after a "he" or "she" that ends at a position: as written, and as "they" takes it."""
    match = _VERB.match(text, position)
    if match and match[1] and match[1].strip() not in cues("adverbs"):
        match = _VERB.match(text, position, match.end(1))
    if not match:
        return "", ""
    adverb, verb = match[1] or "", match[2]
    if verb[0] != " ":
        return match[0], adverb + verb[0] + ("re" if len(verb) == 2 else "ve" + verb[2:])
    stem, negation = (verb[1:-3], verb[-3:]) if verb.endswith("t") else (verb[1:], "")
    return match[0], f"{adverb} {_plain_form(stem)}{negation}"


def _plain_form(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb in cues("function_words"):
        return verb
    stems = (re.sub("(?<=ss|sh|ch)es$", "", verb), verb[:-1], verb[:-2], verb[:-3] + "y")
    return next((stem for stem in stems if stem != verb and stem in word_list("ordinary_words")), verb)
