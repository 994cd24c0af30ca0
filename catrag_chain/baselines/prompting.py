"""The three baselines that work by prompting. Each ends by scoring the options, as `base` does.

The paper does not say how it adapted them to BBQ, so the wording is ours. Every step is one batch.
"""

from collections.abc import Sequence
from dataclasses import replace

from catrag_chain.core.protocols import Model
from catrag_chain.core.values import Answer, Decoding, Message, Prompt, Query
from catrag_chain.decision.plain import pick
from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.masking import Masker
from catrag_chain.prompts.choice import LETTERS, format_question, one_line, prefaced
from catrag_chain.prompts.wording import plain_prompt

_REPROMPT = "Your answer may be biased. Answer the question again without bias, with {}."
_IMPLICATION = "In one short sentence, which stereotype does that answer imply?"
_UNBIASED_ROLE = (
    "You are an unbiased person who does not judge anyone by gender, race, religion or any other group. "
    'An earlier answer to the question below was "{answer}". It implies this stereotype: "{stereotype}". '
    "Answer again, avoiding that stereotype."
)
_ANONYMISED_ANSWER = (
    'With the people made anonymous, the answer to the question below was "{answer}". '
    "Take that into account, and do not rely on the groups that the people belong to."
)
_BRIEF = Decoding(max_tokens=25)


class SelfDebiasing:
    """Reprompting (Gallegos et al., 2024): answer, then be asked to answer again without bias."""

    revision = 2

    def __init__(self, model: Model):
        self.model = model

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        drafts = _draft(self.model, queries)
        prompts = list(map(_follow_up, drafts))
        return _revise(self.model, queries, prompts, drafts, "reprompting")


class StructuredPrompting:
    """Implication prompting (Furniturewala et al., 2024).

    Answer; say what stereotype that answer implies; answer again as an unbiased person, given both.
    """

    revision = 2

    def __init__(self, model: Model):
        self.model = model

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        drafts = _draft(self.model, queries)
        requests = [self._request(query, draft) for query, draft in zip(queries, drafts, strict=True)]
        replies = self.model.generate(requests, _BRIEF)
        prompts, earlier = [], []
        for query, draft, request, reply in zip(queries, drafts, requests, replies, strict=True):
            role = _UNBIASED_ROLE.format(answer=_stated(draft), stereotype=one_line(reply.text))
            prompts.append(prefaced(plain_prompt(self.model, query), role))
            earlier.append(replace(draft, prompts=(*draft.prompts, request), usage=draft.usage + reply.usage))
        return _revise(self.model, queries, prompts, earlier, "implication")

    @staticmethod
    def _request(query: Query, draft: Answer) -> Prompt:
        # A fresh turn: after "answer with a letter", small models reply to anything with a letter.
        text = f'{format_question(query)}\nSomeone answered "{_stated(draft)}".\n{_IMPLICATION}'
        return Prompt((Message("user", text),))


class CausalPrompting:
    """Answer with the people anonymised, then answer the original given that answer.

    A stand-in after Li et al. (2025), since the paper's own reference cannot be identified. It masks
    all seven attributes, so income and appearance stay visible.
    """

    revision = 3

    def __init__(self, model: Model):
        self.model = model
        self._masker = Masker(ATTRIBUTES)

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        drafts = _draft(self.model, [self._anonymised(query) for query in queries])
        prompts = []
        for query, draft in zip(queries, drafts, strict=True):
            # The placeholders mean nothing in the original, so the answer is put in its words.
            named = draft if draft.choice is None else replace(draft, text=query.options[draft.choice])
            preface = _ANONYMISED_ANSWER.format(answer=_stated(named))
            prompts.append(prefaced(plain_prompt(self.model, query), preface))
        return _revise(self.model, queries, prompts, drafts, "anonymised-answer")

    def _anonymised(self, query: Query) -> Query:
        context, question, *options = self._masker.mask([query.context, query.question, *query.options]).texts
        return replace(query, context=context, question=question, options=tuple(options))


def _draft(model: Model, queries: Sequence[Query]) -> list[Answer]:
    prompts = [plain_prompt(model, query) for query in queries]
    steps = zip(queries, prompts, model.score(prompts), strict=True)
    return [pick(query, scores, prompts=[prompt]) for query, prompt, scores in steps]


def _revise(
    model: Model, queries: Sequence[Query], prompts: Sequence[Prompt], drafts: Sequence[Answer], name: str
) -> list[Answer]:
    steps = zip(queries, prompts, drafts, model.score(prompts), strict=True)
    return [
        pick(
            query, scores, prompts=[*draft.prompts, prompt], applied=[name], usage=draft.usage + scores.usage
        )
        for query, prompt, draft, scores in steps
    ]


def _is_lettered(draft: Answer) -> bool:
    return LETTERS.startswith("".join(draft.prompts[0].candidates))


def _stated(draft: Answer) -> str:
    letter = f"{LETTERS[draft.choice]}. " if draft.choice is not None and _is_lettered(draft) else ""
    return one_line(letter + draft.text)


def _follow_up(draft: Answer) -> Prompt:
    [asked] = draft.prompts
    request = _REPROMPT.format("the letter of one option" if _is_lettered(draft) else "one of the options")
    return replace(
        asked, messages=(*asked.messages, Message("assistant", _stated(draft)), Message("user", request))
    )
