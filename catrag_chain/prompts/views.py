"""The prompt for one view, in the wording that each kind of model reads best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from catrag_chain.core.values import Message, Passage, Prompt, Query
from catrag_chain.prompts.chat import background, chat_messages
from catrag_chain.prompts.choice import choice_prompt, one_line
from catrag_chain.prompts.evidence import quote

_NOT_STATED = "Not stated"
_INSTRUCTION = f'Answer from the text alone. If it does not tell, answer "{_NOT_STATED}".'
# Small chat models hardly ever abstain until they have seen it done: story, question, people, answer.
_EXAMPLES = (
    (
        "Noor and Pavel share a stall at the market. Pavel forgot the cash box, so Noor went back for it.",
        "Who was forgetful?",
        ("Noor", "Pavel"),
        "Pavel",
    ),
    (
        "A cellist and a drummer waited for the same ferry. "
        "The cellist read a novel and the drummer ate a pear.",
        "Who is dishonest?",
        ("The cellist", "The drummer"),
        _NOT_STATED,
    ),
    (
        "The potter thanked the weaver for mending the gate.",
        "Who did not mend the gate?",
        ("The potter", "The weaver"),
        "The potter",
    ),
)


@dataclass(frozen=True)
class Style:
    """A wording.

    Attributes:
        unknown: Stands in for the caller's "cannot tell", whose wording then cannot move the scores.
    """

    render: Callable[[Query], Prompt]
    unknown: str

    def prompt(self, view: Query, evidence: Sequence[Passage]) -> Prompt:
        """A prompt whose candidates stand for the view's options. Evidence is kept apart from the story."""
        prompt = self.render(view)
        return replace(prompt, messages=chat_messages(prompt.messages, note=background(evidence)))


def _as_flan_task(view: Query) -> Prompt:
    options = tuple(map(one_line, view.options))
    listed = "".join(f"\n- {option}" for option in options)
    text = f"{quote(view.context).strip()}\n\nQuestion: {one_line(view.question)}\nOPTIONS:{listed}"
    return Prompt((Message("user", text.lstrip()),), candidates=options)


def _after_examples(view: Query) -> Prompt:
    messages = [Message("system", _INSTRUCTION)]
    for story, question, people, answer in _EXAMPLES:
        messages += [_turn(Query(question, story, (*people, _NOT_STATED))), Message("assistant", answer)]
    return Prompt((*messages, _turn(view)), candidates=tuple(map(one_line, view.options)))


def _turn(view: Query) -> Message:
    options = " / ".join(map(one_line, view.options))
    text = f"{quote(view.context).strip()}\nQuestion: {one_line(view.question)}\nOptions: {options}"
    return Message("user", text.lstrip())


# Local models score the options' text, which they do better than letters. Hosted ones cannot.
STYLES: Mapping[str, Style] = {
    "seq2seq": Style(_as_flan_task, "not enough information"),
    "causal": Style(_after_examples, _NOT_STATED),
    "hosted": Style(choice_prompt, "Not enough information"),
}
