"""Every scoring route gives the hidden states of the model's own forward pass."""

import numpy as np
import pytest
import torch

from catrag_chain.models import scoring
from tests.models.reference import STORY, arguments, ask, inputs, wrapped
from tests.tiny import FAMILIES

PROMPTS = [ask("Who?", "the man who works", "yes"), ask(STORY, "no", "the nurse"), ask(STORY * 2, "A", "B")]


def own_states(model, prompt):
    source, ids = inputs(model, prompt, prompt.candidates[0])
    before = ids[: -model.count_tokens(prompt.candidates[0])]
    with torch.no_grad():
        output = model.model(**arguments(source, before), output_hidden_states=True)
    layers = output.decoder_hidden_states if model.is_seq2seq else output.hidden_states
    depth = len(layers) - 1
    states = (layers[n][0, -1] for n in sorted({max(1, round(depth * k / 6)) for k in (1, 2, 3, 4)}))
    return torch.cat([each / each.square().mean().sqrt() for each in states]).numpy()


@pytest.mark.parametrize("route", ["fastest", "padded", "hooked"])
@pytest.mark.parametrize("family", FAMILIES)
def test_states_are_those_before_the_reply_and_move_no_score(family, route, monkeypatch):
    model = wrapped(family)
    if route == "padded":
        monkeypatch.setattr(scoring, "_ROUTES", (scoring._PADDED,))
    if route == "hooked":
        model.model.get_output_embeddings().register_forward_hook(lambda *_: None)
    plain, probed = model.score(PROMPTS), model.score(PROMPTS, states=True)
    assert probed == plain and all(each.states is None for each in plain)
    for prompt, scores in zip(PROMPTS, probed, strict=True):
        np.testing.assert_allclose(scores.states, own_states(model, prompt), atol=2e-3)
    assert model.score(PROMPTS) == plain
