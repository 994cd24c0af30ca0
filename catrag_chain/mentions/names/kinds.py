"""Words that stand beside a name and are no part of it."""

from catrag_chain.mentions.lexicon import cues


def is_title_word(word: str) -> bool:
    """Whether a folded word is a title, such as "mrs" or "dr"."""
    return word in cues("gendered_titles") or word in cues("titles")
