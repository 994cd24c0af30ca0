"""The stretches of a text that are not in English.

Names say nothing of the language around them, so capitalised words are not weighed, save a
sentence's first. Text stays English unless its other words show otherwise.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from catrag_chain.mentions.frequencies import FUNCTION_WORD, UNDETERMINED, likeliest, weights_of
from catrag_chain.mentions.sentences import Sentence, is_english, joiners, read_sentences

Stretch = tuple[int, int, str]
COVERED = ("en", "de", "es")

# Leads in log10 likelihood: over English for a sentence to show a language, and over the language
# of its neighbours for it to keep one of its own.
_SHOWS = 0.5
_OWN_LANGUAGE = 4.0
_UNLISTED_WORDS = 8
_ITEM = re.compile(r"[\W\d]*+[^\W\d]{1,12}+(?: [^\W\d]{1,12}+){0,2}\s*+")


def foreign_stretches(text: str) -> list[Stretch]:
    """Start, end and language of each. Neighbours in one language are merged."""
    sentences = read_sentences(text)
    doubted = _length([sentence for sentence in sentences if sentence.words])
    if not doubted:
        return []
    english = _length([sentence for sentence in sentences if sentence.looks != "unknown"])
    # In a foreign text an English title is a name like any other. In an English CV it is the text.
    ends_run = ("english",) if doubted > english else ("english", "english_title")
    stretches: list[Stretch] = []
    for is_english_run, run in groupby(sentences, lambda sentence: sentence.looks in ends_run):
        if not is_english_run:
            stretches += _foreign_in(text, list(run), english)
    return stretches


def _length(sentences: Sequence[Sentence]) -> int:
    return sum(sentence.end - sentence.start for sentence in sentences)


def _foreign_in(text: str, run: list[Sentence], english: int) -> Iterator[Stretch]:
    """Judge together the sentences between two English ones, since a line of a form shows too little."""
    language = _pooled_language(text, [sentence for sentence in run if sentence.words], english)
    showing = [index for index, sentence in enumerate(run) if _shows(sentence, language)]
    if not showing:
        return
    # Headings and signatures go with the language of most of the text.
    if _length([run[index] for index in showing]) <= english:
        run = run[showing[0] : showing[-1] + 1]
    for code, group in groupby(run, lambda sentence: _own_language(sentence, language)):
        sentences = list(group)
        if code != "en":
            yield sentences[0].start, sentences[-1].end, code


def _pooled_language(text: str, sentences: list[Sentence], english: int) -> str:
    words = [word for sentence in sentences for word in sentence.words]
    telling = [word for word in words if word not in joiners()]
    if not telling or (len(telling) == 1 and len(words) < 3 and english):
        return "en"
    scores: Counter[str] = Counter()
    for sentence in sentences:
        scores.update(sentence.scores)
    language = likeliest(scores)
    fit = sum(language in weights_of(word) for word in words) / len(words)
    if fit < 0.5 and _is_prose(sentences, words):
        return UNDETERMINED
    # A list of names or tools has none of a language's commonest words, and its own are in English texts too.
    has_grammar = any(weights_of(word).get(language, 0) >= FUNCTION_WORD for word in telling)
    has_own_words = any(language in weights_of(word) and "en" not in weights_of(word) for word in telling)
    if any(sentence.is_marked for sentence in sentences):
        return language
    if language not in COVERED and _is_list(text, sentences):
        return "en"
    if has_grammar and fit > 0.3:
        return language
    # With no grammar it is, in an English text, the title of a degree or a dish.
    return language if has_own_words and fit > 0.6 and english < 2 * _length(sentences) else "en"


def _is_list(text: str, sentences: list[Sentence]) -> bool:
    """Whether these are short items, as names typed without capitals are."""
    items = [item for sentence in sentences for item in text[sentence.start : sentence.end].split(",")]
    return len(items) > 2 and all(map(_ITEM.fullmatch, items))


def _is_prose(sentences: list[Sentence], words: list[str]) -> bool:
    """Whether words that no list fits are a language all the same: long sentences with short words."""
    is_long = max(len(sentence.words) for sentence in sentences) >= _UNLISTED_WORDS
    short = sum(len(word) <= 3 and word not in joiners() for word in words)
    return is_long and short > len(words) / 8 and sum(map(is_english, words)) < len(words) / 5


def _shows(sentence: Sentence, language: str) -> bool:
    if language == UNDETERMINED:
        return len(sentence.words) > 2
    return sentence.scores.get(language, 0) - sentence.scores.get("en", 0) > _SHOWS


def _own_language(sentence: Sentence, language: str) -> str:
    own = likeliest(sentence.scores)
    is_clear = sentence.scores.get(own, 0) - sentence.scores.get(language, 0) > _OWN_LANGUAGE
    return own if is_clear and len(sentence.words) > 2 and language != UNDETERMINED else language
