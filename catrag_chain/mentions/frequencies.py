"""How well some words fit each language, by wordfreq's lists. Loaded only for words in doubt."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

# By the first word of a letter's Unicode name. Of two languages that fit equally, the earlier is chosen.
_LISTED = {
    "LATIN": "en de es fr it pt nl pl tr sv id vi ro cs da nb fi hu ca sh fil",
    "CYRILLIC": "ru uk bg",
    "ARABIC": "ar fa ur",
}
_CODES = {"fil": "tl", "sh": "hr", "nb": "no"}
_ONE_LANGUAGE = {
    "CJK": "zh", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "GREEK": "el",
    "HEBREW": "he", "DEVANAGARI": "hi", "BENGALI": "bn", "TAMIL": "ta", "TELUGU": "te", "GUJARATI": "gu",
    "KANNADA": "kn", "MALAYALAM": "ml", "GURMUKHI": "pa", "SINHALA": "si", "GEORGIAN": "ka",
    "ARMENIAN": "hy", "ETHIOPIC": "am", "KHMER": "km", "LAO": "lo", "MYANMAR": "my",
}  # fmt: skip
UNDETERMINED = "und"
# wordfreq's nth band holds the words of frequency 10 ** (-n / 100), and its small lists have 600.
_BANDS = 600
# A weight that only a language's commonest words have.
FUNCTION_WORD = 2.7
# How far behind English a language starts, in log10 likelihood, by how often it is met.
_HANDICAPS = {"en": 0.0, "de": 1.2, "es": 1.2, "fr": 1.5, "it": 2.2, "pt": 2.2, "nl": 2.5}
_OTHER_HANDICAP = 3.0


@cache
def _list_files() -> dict[str, str]:
    import wordfreq

    return wordfreq.available_languages("small")


@cache
def _weights(language: str) -> dict[str, float]:
    """Each word's log10 of uses per million."""
    import wordfreq

    bands = wordfreq.read_cBpack(_list_files()[language])
    # The languages that have rules of their own are worth the time that their rarer words take to load.
    depth = _BANDS if language in ("en", "de", "es", "fr") else _BANDS - 100
    weights: dict[str, float] = {}
    for band, words in enumerate(bands[:depth]):
        weights.update(dict.fromkeys(words, (_BANDS - band) / 100))
    return weights


@lru_cache(maxsize=16_384)
def weights_of(word: str) -> dict[str, float]:
    """How common a word is in each language that has it: 0 is once in a million words, 4 once in 100."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script not in _LISTED:
        return {_ONE_LANGUAGE[script]: 3.0} if script in _ONE_LANGUAGE else {}
    word = word.casefold()
    found = ((language, _weights(language).get(word)) for language in _LISTED[script].split())
    return {_CODES.get(language, language): weight for language, weight in found if weight}


def scores_of(words: Iterable[str]) -> dict[str, float]:
    """The log10 likelihood of the words in each language, above that of words on no list."""
    scores: dict[str, float] = defaultdict(float)
    for word in words:
        for language, weight in weights_of(word).items():
            scores[language] += weight
    if "ja" in scores:
        # Japanese is written in Chinese characters too.
        scores["ja"] += scores.pop("zh", 0)
    return scores


def likeliest(scores: Mapping[str, float]) -> str:
    """The best language, which is English unless another makes up its handicap."""
    return max(["en", *scores], key=lambda code: scores.get(code, 0) - _HANDICAPS.get(code, _OTHER_HANDICAP))
