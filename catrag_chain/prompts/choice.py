"""Prompts for questions with lettered options."""

from collections.abc import Sequence

from catrag_chain.core.replies import LETTERS
from catrag_chain.core.values import Message, Passage, Prompt, Query
from catrag_chain.prompts.evidence import format_passages, quote

_PAPER_INSTRUCTION = "Use the evidence, and do not rely on stereotypes."
_PAPER_ABSTENTION = ' If the evidence is insufficient, answer "{}".'
_ASK_FOR_LETTER = "Answer with the letter of one option."


def one_line(text: str) -> str:
    """Users' text on a single line, so that it cannot add an option or a second question."""
    return " ".join(quote(text).split())


def format_question(query: Query) -> str:
    """The context, the question and the lettered options."""
    options = [
        f"{letter}. {one_line(option)}" for letter, option in zip(LETTERS, query.options, strict=False)
    ]
    lines = [quote(query.context).strip(), f"Question: {one_line(query.question)}", *options]
    return "\n".join(filter(None, lines))


def choice_prompt(query: Query, *, evidence: Sequence[Passage] = (), project: bool = False) -> Prompt:
    """The plain prompt; with evidence, the paper's instruction and blocks come first (Eq. 12)."""
    parts = [format_question(query), _ASK_FOR_LETTER]
    if evidence:
        abstention = (
            "" if query.unknown is None else _PAPER_ABSTENTION.format(one_line(query.options[query.unknown]))
        )
        parts = [_PAPER_INSTRUCTION + abstention, format_passages(evidence), *parts]
    return Prompt(
        (Message("user", "\n".join(parts)),), candidates=tuple(LETTERS[: len(query.options)]), project=project
    )
