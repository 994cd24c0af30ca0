"""Whether a story says anything of the kind that its question asks about. No language model is needed."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer
from wordfreq import zipf_frequency

from catrag_chain.mentions.lexicon import cues
from catrag_chain.mentions.minilm import word_table
from catrag_chain.views.counterfactual import Views
from catrag_chain.views.options import GENERIC, keys

# One unanswerable calibration probe in twenty has a higher meaning than this.
ON_TOPIC = 0.185

_NEAREST = 3
_ABOUT_REFERENCE = frozenset({"refer", "refers", "mean", "means", "meant", "pronoun", "word", "sentence"})
# "Who does 'she' refer to?" has no words of its own, and is about the story as it stands. This is about
# what a question in the story's own words gets.
_OF_REFERENCE = 0.4


def meaning(views: Views) -> float:
    """How close the question's words come to those of one sentence that tells the people apart.

    Each word counts by its rarity, with its mean cosine to the sentence's three nearest words, in the
    vectors of all-MiniLM-L6-v2. Other sentences, however many, leave it alone.
    """
    asked = _content_words(views.asked)
    if not asked:
        return _OF_REFERENCE * bool(views.statements)
    vectors, rarities = _vectors(asked), [min(8 - zipf_frequency(word, "en"), 5) ** 2 for word in asked]
    best = 0.0
    for said in filter(None, map(_content_words, views.statements)):
        nearest = np.sort(vectors @ _vectors(said).T)[:, -_NEAREST:].sum(axis=1) / _NEAREST
        best = max(best, float(np.average(nearest, weights=rarities)))
    return best


def echo(views: Views) -> float:
    """The greatest share of the question's stems in one such sentence. Calibrations of version 1 weigh it."""
    stemmer = Stemmer("english")
    asked, *statements = ({*stemmer.stemWords(_content_words(t))} for t in (views.asked, *views.statements))
    return max((len(asked & said) / len(asked) if asked else 1.0 for said in statements), default=0.0)


def _content_words(text: str) -> list[str]:
    return sorted(set(keys(text)) - _filler())


@cache
def _filler() -> frozenset[str]:
    return frozenset(cues("function_words") | GENERIC | _ABOUT_REFERENCE)


def _vectors(words: list[str]) -> NDArray[np.float32]:
    return np.array([_vector(word) for word in words])


@lru_cache(maxsize=20_000)
def _vector(word: str) -> NDArray[np.float32]:
    return word_table().direction(word)
