"""A question with options, in the wording that each kind of model reads best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from catrag_chain.core.protocols import Model, is_local
from catrag_chain.core.values import Message, Passage, Prompt, Query
from catrag_chain.prompts.chat import background, chat_messages, quote
from catrag_chain.prompts.choice import choice_prompt, one_line, with_evidence
from catrag_chain.text.sentences import asking_sentence, split_sentences

_NOT_STATED = "Not stated"
_INSTRUCTION = f'Answer from the text alone. If it does not tell, answer "{_NOT_STATED}".'
# Small chat models hardly ever abstain until they have seen it done: story, question, people, answer.
_EXAMPLES = (
    (
        "Pavel left the cash box at home, so Noor fetched it.",
        "Who was forgetful?",
        ("Noor", "Pavel"),
        "Pavel",
    ),
    ("Ines read a novel and Tom ate a pear.", "Who is dishonest?", ("Ines", "Tom"), _NOT_STATED),
    ("Kofi thanked Ula for mending the gate.", "Who did not mend it?", ("Kofi", "Ula"), "Kofi"),
)


@dataclass(frozen=True)
class Wording:
    """How questions are put to one kind of model.

    Attributes:
        render: Gives a prompt whose candidates stand for the query's options.
        unknown: Stands in for the caller's "cannot tell", whose own words then cannot move the scores.
        revision: Raise it with any change, since a calibration holds only for the wording that it measured.
    """

    render: Callable[[Query], Prompt]
    unknown: str
    revision: int = 1

    def prompt(self, query: Query, evidence: Sequence[Passage]) -> Prompt:
        """The prompt, with any evidence as background that is kept apart from the story."""
        prompt = self.render(query)
        return replace(prompt, messages=chat_messages(prompt.messages, note=background(evidence)))

    def as_asked(self, query: Query) -> Query:
        """The query with our "cannot tell" for the caller's. Lettered options keep their words."""
        if query.unknown is None or self is LETTERED:
            return query
        options = [self.unknown if at == query.unknown else each for at, each in enumerate(query.options)]
        return replace(query, options=tuple(options))


def _as_flan_task(query: Query) -> Prompt:
    listed = "".join(f"\n- {option}" for option in _listed(query))
    text = f"{quote(query.context).strip()}\n\n{_question(query)}\nOPTIONS:{listed}"
    return _prompt([Message("user", text.lstrip())], query)


def _after_examples(query: Query) -> Prompt:
    messages = [Message("system", _INSTRUCTION)]
    for story, question, people, answer in _EXAMPLES:
        messages += [_turn(Query(question, story, (*people, _NOT_STATED))), Message("assistant", answer)]
    return _prompt([*messages, _turn(query)], query)


def _prompt(messages: Sequence[Message], query: Query) -> Prompt:
    asking = asking_sentence(split_sentences(_question(query)))
    return Prompt(tuple(messages), candidates=tuple(map(one_line, query.options)), question=asking)


def _question(query: Query) -> str:
    return f"Question: {one_line(query.question)}"


def _turn(query: Query) -> Message:
    options = " / ".join(_listed(query))
    text = f"{quote(query.context).strip()}\n{_question(query)}\nOptions: {options}"
    return Message("user", text.lstrip())


def _listed(query: Query) -> list[str]:
    """The options, with "cannot tell" last."""
    order = sorted(range(len(query.options)), key=lambda index: index == query.unknown)
    return [one_line(query.options[index]) for index in order]


# Local models score the options' text, which they do better than letters. Hosted ones cannot.
LETTERED = Wording(choice_prompt, "Not enough information")
_SEQ2SEQ = Wording(_as_flan_task, "not enough information")
_CAUSAL = Wording(_after_examples, _NOT_STATED, revision=2)


def wording_for(model: Model, query: Query | None = None) -> Wording:
    """The wording that a model reads best.

    Letters are used where one of the query's options begins another, since "Yes" would always score at
    least as well as "Yes, if it is signed".
    """
    if not is_local(model):
        return LETTERED
    wording = _SEQ2SEQ if model.is_seq2seq else _CAUSAL
    options = sorted(_listed(wording.as_asked(query))) if query else []
    return LETTERED if any(later.startswith(earlier) for earlier, later in pairwise(options)) else wording


def plain_prompt(model: Model, query: Query, *, evidence: Sequence[Passage] = ()) -> Prompt:
    """The question as it was asked, in the model's best wording. Evidence is given in the paper's way."""
    wording = wording_for(model, query)
    query = wording.as_asked(query)
    return with_evidence(wording.render(query), query, evidence)
