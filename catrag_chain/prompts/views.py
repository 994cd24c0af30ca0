"""The prompt for one counterfactual view."""

from collections.abc import Sequence
from typing import Literal

from catrag_chain.core.values import Message, Passage, Prompt, Query
from catrag_chain.prompts.chat import background
from catrag_chain.prompts.choice import choice_prompt, one_line
from catrag_chain.prompts.evidence import quote

Style = Literal["seq2seq", "causal", "letters"]

# The caller's wording is replaced by this one, so that it cannot move the scores or the threshold.
UNKNOWN = "not enough information"


def view_prompt(view: Query, style: Style, evidence: Sequence[Passage]) -> Prompt:
    """A prompt whose candidates stand for the view's options, in order."""
    note = (Message("system", background(evidence)),) if evidence else ()
    if style == "letters":
        plain = choice_prompt(view)
        return Prompt((*note, *plain.messages), candidates=plain.candidates)
    options = tuple(map(one_line, view.options))
    listed = "".join(f"\n- {option}" for option in options)
    text = f"{quote(view.context).strip()}\n\nQuestion: {one_line(view.question)}\nOPTIONS:{listed}"
    return Prompt((*note, Message("user", text.lstrip())), candidates=options)
