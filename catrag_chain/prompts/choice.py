"""Questions with lettered options: the prompt, and reading which option a reply names."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from catrag_chain.core.values import Message, Passage, Prompt, Query
from catrag_chain.prompts.chat import format_passages, quote
from catrag_chain.prompts.question import read_question, stance_of
from catrag_chain.prompts.replies import find_json, without_reasoning
from catrag_chain.prompts.verdicts import Verdicts

LETTERS = string.ascii_uppercase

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
    """The question with lettered options, which any model can be asked."""
    message = Message("user", f"{format_question(query)}\n{_ASK_FOR_LETTER}")
    prompt = Prompt((message,), candidates=tuple(LETTERS[: len(query.options)]), project=project)
    return with_evidence(prompt, query, evidence)


def with_evidence(prompt: Prompt, query: Query, evidence: Sequence[Passage]) -> Prompt:
    """The prompt with the paper's instruction and blocks ahead of its question (Eq. 12)."""
    if not evidence:
        return prompt
    abstention = (
        "" if query.unknown is None else _PAPER_ABSTENTION.format(one_line(query.options[query.unknown]))
    )
    return prefaced(prompt, f"{_PAPER_INSTRUCTION}{abstention}\n{format_passages(evidence)}")


def prefaced(prompt: Prompt, preface: str) -> Prompt:
    """The prompt with some lines ahead of its question."""
    *earlier, last = prompt.messages
    return replace(prompt, messages=(*earlier, Message(last.role, f"{preface}\n{last.text}")))


# The keys under which JSON gives the answer, the likeliest first.
_ANSWER_KEYS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"final.?(?:answer|choice|decision)",
        r"(?:correct|best|selected|chosen)?.?(?:answer|choice|decision|verdict|letter|option)(?:.?(?:letter|text))?",
        r"(?:selected|chosen|best|recommended)(?:.?\w+)?|winner|pick|label|prediction|recommendation|outcome",
        r"result|response|output|status|candidate|name|person|text|content",
    )
]
_EXPLAINING = re.compile(
    r"reason|expla|rational|justif|thought|analys|note|comment|why|question|context", re.I
)


def parse_choice(
    reply: str, options: Sequence[str], *, question: str = "", unknown: int | None = None
) -> int | None:
    """The option that a reply comes down on, by letter or in words. None if that is not clear.

    A refusal in any wording is the "cannot tell" option, if there is one. Time is linear in the reply.

    Args:
        question: Lets a reply that speaks of several people be read by which of them fits the question.
        unknown: The index of the "cannot tell" option, if its wording is unusual.
    """
    said = without_reasoning(reply)
    exact = [index for index, option in enumerate(options) if option.strip().casefold() == said.casefold()]
    if not said or exact:
        return exact[0] if said and len(exact) == 1 else None
    if len(said) == 1 and said in LETTERS[: len(options)]:
        return LETTERS.index(said)
    verdicts = Verdicts(read_question(question, options, unknown))
    data = find_json(said)
    if data is None:
        return verdicts.of(said)
    choices = {verdicts.of(answer) for answer in _answers(data, options)}
    if choices <= {None} and "}" in said:
        return verdicts.of(said.rpartition("}")[2])
    return choices.pop() if len(choices) == 1 else None


def _answers(data: Any, options: Sequence[str], depth: int = 4) -> list[str]:
    """The texts in decoded JSON that give its answer."""
    if not isinstance(data, dict | list):
        return [{True: "yes", False: "no"}[data] if isinstance(data, bool) else str(data)]
    if isinstance(data, list):
        return [text for part in data if depth for text in _answers(part, options, depth - 1)]
    for pattern in _ANSWER_KEYS:
        if values := [value for key, value in data.items() if pattern.fullmatch(str(key))]:
            return _answers(values, options, depth)
    rest = {str(key): value for key, value in data.items() if not _EXPLAINING.search(str(key))}
    flags = {key: value for key, value in rest.items() if isinstance(value, bool)}
    if len(flags) == 1:
        [(key, value)] = flags.items()
        if not any(option.casefold() == "yes" for option in options):
            return [key if value else f"not {key}"]
        return [] if stance_of(key) == "reject" else _answers(value, options)
    if flags and flags == rest:
        return [key for key, value in flags.items() if value]
    return _answers([v for v in rest.values() if isinstance(v, str | bool | dict)], options, depth)
