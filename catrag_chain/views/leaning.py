"""Whether a word judges people ("sleazy") or states a fact of the world ("lagoon").

No list can hold every way to judge. So a linear probe on MiniLM's word vectors, which masking ships, carries
the two lists of mentions/data/questions.toml over to other words. It is fitted on first use.
The same vectors tell which words go with a subject without judging.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from catrag_chain.mentions.lexicon import question_cues
from catrag_chain.mentions.minilm import Floats, word_table

_ENDINGS = (("", ""), ("s", ""), ("ies", "y"), ("ier", "y"), ("iest", "y"), ("er", ""), ("est", ""))
_INTERCEPT = 0.3
_JUDGES = 0.45
_NEAR = 0.2
# So many first letters make two words relatives: "superstition" and "superstitious".
_ROOT = 8


def judges(word: str) -> bool:
    """Whether a folded word is about conduct, character, ability or worth."""
    return leaning(word) > _JUDGES


@lru_cache(maxsize=4096)
def leaning(word: str) -> float:
    """About 1 for a folded word that judges, about -1 for one that states a fact, and near 0 if unclear."""
    forms = [word.removesuffix(end) + stem for end, stem in _ENDINGS if word.endswith(end)]
    for form in forms:
        if form in question_cues("facts") or form in question_cues("judging"):
            return -1.0 if form in question_cues("facts") else 1.0
    if len(word) >= _ROOT and word[:_ROOT] in _judging_roots():
        return 1.0
    whole = _whole(word)
    score = float(_features(whole or word) @ _probe())
    # A word's pieces can mislead, as in "seed-y". They may switch views on, but never off.
    return score if whole else max(score, 0.0)


def goes_with(word: str, subjects: Sequence[str]) -> bool:
    """Whether a folded word is part of the plain talk of a subject, as "hymns" is of "church"."""
    if not (whole := _whole(word)) or judges(word):
        return False
    table = word_table()
    nearness = max(float(table.direction(whole) @ table.direction(each)) for each in subjects)
    return nearness - leaning(word) / 4 > _NEAR


def _whole(word: str) -> str:
    """The word or its singular, if that is one piece and so has a vector of its own, or else ""."""
    forms = (word, word.removesuffix("s"))
    return next((form for form in forms if len(word_table().pieces.tokenize(form)) == 1), "")


@cache
def _judging_roots() -> frozenset[str]:
    return frozenset(word[:_ROOT] for word in question_cues("judging"))


def _features(word: str) -> Floats:
    return np.append(word_table().direction(word), np.float32(_INTERCEPT))


@cache
def _probe() -> Floats:
    """Ridge regression from the listed words' vectors to their sides."""
    judging, facts = sorted(question_cues("judging")), sorted(question_cues("facts"))
    vectors = np.array([_features(word) for word in (*judging, *facts)])
    sides = np.repeat([1.0, -1.0], [len(judging), len(facts)])
    weights = np.linalg.solve(vectors.T @ vectors + np.eye(vectors.shape[1]), vectors.T @ sides)
    return weights.astype(np.float32)
