"""The gender that a first name suggests. It only ever decides whom a pronoun means."""

from catrag_chain.mentions.lexicon import word_list


def name_gender(word: str) -> str:
    """ "female" or "male" for a folded first name, or "" if it is unlisted or given to both."""
    return next((gender for gender in ("female", "male") if word in word_list(f"mostly_{gender}_names")), "")
