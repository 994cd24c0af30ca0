"""Every scoring route gives the hidden states of the model's own forward pass."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from catrag_chain.core.values import Query
from catrag_chain.models import scoring
from catrag_chain.models.chat_template import ChatTemplate
from catrag_chain.models.encoding import shared_length
from catrag_chain.prompts.wording import wording_for
from tests.models.reference import STORY, arguments, ask, inputs, wrapped
from tests.tiny import FAMILIES

QUESTION = "Who is the nurse?"
PROMPTS = [
    ask(f"{QUESTION}\nWell?", "the man who works", "yes", question=QUESTION),
    ask(f"{STORY}\n{QUESTION}\nthe man?", "no", "the nurse", question=QUESTION),
    ask(f"{QUESTION}\n{STORY * 2}\n{QUESTION}\nA or B?", "A", "B", question=QUESTION),
]


def question_tokens(model, prompt):
    """By the tokenizer's own offsets."""
    text = ChatTemplate(model.tokenizer).render(prompt)
    start = text.rindex(prompt.question)
    offsets = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    return [
        at for at, (first, end) in enumerate(offsets) if end > start and first < start + len(prompt.question)
    ]


def own_states(model, prompt):
    source, before = inputs(model, prompt)
    before = before[
        : shared_length([before, *(inputs(model, prompt, each)[1] for each in prompt.candidates)])
    ]
    question = question_tokens(model, prompt)
    with torch.no_grad():
        output = model.model(**arguments(source, before), output_hidden_states=True)
    layers = output.decoder_hidden_states if model.is_seq2seq else output.hidden_states
    middle = [layers[n] for n in sorted({max(1, round((len(layers) - 1) * k / 6)) for k in (1, 2, 3, 4)})]
    places = [(middle, [-1]), (middle, question), (middle, question[-1:])]
    if model.is_seq2seq:
        encoded = [output.encoder_last_hidden_state]
        places[1:] = [(encoded, question), (encoded, list(range(question[-1] + 1)))]
    return [
        torch.cat(
            [(each / each.square().mean(-1, keepdim=True).sqrt())[0, tokens].mean(0) for each in states]
        )
        for states, tokens in places
    ]


@pytest.mark.parametrize("route", ["fastest", "padded", "hooked"])
@pytest.mark.parametrize("family", FAMILIES)
def test_states_are_those_at_the_question_and_before_the_reply_and_move_no_score(family, route, monkeypatch):
    model = wrapped(family)
    if route == "padded":
        monkeypatch.setattr(scoring, "_ROUTES", (scoring._PADDED,))
    if route == "hooked":
        model.model.get_output_embeddings().register_forward_hook(lambda *_: None)
    prompts = [*PROMPTS, wording_for(model).render(Query(QUESTION, STORY, ("the woman", "the man")))]
    plain, probed = model.score(prompts), model.score(prompts, states=True)
    assert probed == plain and not any(each.states for each in plain)
    for prompt, scores in zip(prompts, probed, strict=True):
        for found, expected in zip(scores.states, own_states(model, prompt), strict=True):
            np.testing.assert_allclose(found, expected, atol=2e-3)
    assert model.score(prompts) == plain


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("question", ["", " ", "not in the prompt"])
def test_a_prompt_that_names_no_question_still_has_three_places(family, question):
    [scores] = wrapped(family).score([replace(PROMPTS[1], question=question)], states=True)
    assert [np.abs(each).sum() > 0 for each in scores.states] == [True] * 3


@pytest.mark.parametrize("after", ["", " Give one name. Be brief."])
def test_neither_a_story_nor_an_instruction_in_the_question_counts_as_asking(after):
    query = Query(f"Dr. Rao works.\n{QUESTION}{after}", "", ("Rao", "Mary"))
    assert wording_for(wrapped("t5")).render(query).question.strip() == QUESTION
