import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import peft
import pytest
import torch

from catrag_chain.core.values import Message, Prompt
from catrag_chain.models import network, starts
from catrag_chain.models.huggingface import HuggingFaceModel
from catrag_chain.projection.projector import Projection
from tests.models.reference import (
    PROJECTION,
    STORY,
    assert_scores_match,
    checked,
    table,
    tokens_read,
    wrapped,
)


def after_example(*questions, story=STORY * 2, **options):
    example = (Message("user", story), Message("assistant", "The nurse."))
    return [
        Prompt((*example, Message("user", question)), candidates=("A", "the man who works"), **options)
        for question in questions or ("Who is the nurse?", "Is John a doctor?")
    ]


MIXED = [
    *after_example(),
    *after_example(project=True),
    *after_example(project=True, spare=("doctor",)),
    *after_example(story=STORY * 2 + "Mary is here."),
    *after_example("Alone?", story="John. " + STORY * 2),
    Prompt((Message("user", STORY * 2),), candidates=("The", "A")),
]


@pytest.mark.parametrize("budget", [40, 1024])
@pytest.mark.parametrize("family", ["llama", "gemma3", "gpt_oss"])
def test_a_cached_prefix_is_not_read_again_and_changes_no_score(family, budget, monkeypatch):
    monkeypatch.setattr(network, "_CPU_TOKENS", budget)
    model = wrapped(family)
    assert_scores_match(model, MIXED)
    others = after_example("Mary?", "John?", project=True)
    assert tokens_read(model, others) < tokens_read(checked(wrapped(family)), others) / 2
    assert_scores_match(model, others)


@pytest.mark.parametrize("family", ["llama", "gemma3"])
def test_earlier_calls_do_not_move_a_score_even_in_bfloat16(family):
    cold, warm = wrapped(family), wrapped(family)
    for model in (cold, warm):
        model.model.bfloat16()
    warm.score(MIXED)
    prompts = after_example("Mary?", "John?", project=True)
    assert warm.score(prompts) == cold.score(prompts)


def test_another_projection_gets_its_own_prefix():
    model, prompts = wrapped("llama"), after_example(project=True)
    model.score(prompts)
    assert_scores_match(model.with_projection(Projection(PROJECTION.basis[:, :2])), prompts)


def test_changed_weights_get_their_own_prefix():
    model, prompts = wrapped("llama"), after_example()
    weight = model.model.model.layers[0].self_attn.v_proj.weight
    model.score(prompts)
    weight.data.mul_(2)
    assert_scores_match(model, prompts)
    with torch.no_grad():
        weight[0, 1] += 5
    assert_scores_match(model, prompts)


def test_a_changed_config_gets_its_own_prefix():
    model, prompts = wrapped("gemma3"), after_example()
    before = table(model.score(prompts))
    model.model.config.sliding_window = 4
    assert not np.allclose(table(model.score(prompts)), before, atol=0.01)
    assert_scores_match(model, prompts)


def test_an_adapter_may_be_switched_between_calls():
    model, prompts = wrapped("llama"), after_example()
    before = table(model.score(prompts))
    lora = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False)
    adapted = HuggingFaceModel(peft.get_peft_model(model.model, lora), model.tokenizer)
    assert not np.allclose(table(adapted.score(prompts)), before, atol=0.01)
    assert_scores_match(adapted, prompts)
    with adapted.model.disable_adapter():
        np.testing.assert_allclose(table(adapted.score(prompts)), before, atol=2e-4)


def test_the_least_recently_used_prefix_makes_room(monkeypatch):
    model = checked(wrapped("llama"))
    first, second, third = (after_example(story=name + STORY * 2) for name in "ABC")
    cold = tokens_read(model, first)
    monkeypatch.setattr(starts, "_MOST_BYTES", 2.5 * starts._CACHES[model.model].currsize)
    starts.forget_starts(model.model)
    for prompts in (first, second, first, third):
        model.score(prompts)
    assert tokens_read(model, first) < cold / 2 < tokens_read(model, second)
    monkeypatch.setattr(starts, "_MOST_BYTES", 1)
    starts.forget_starts(model.model)
    assert_scores_match(model, third)
    assert not starts._CACHES[model.model]


def test_prefixes_are_freed_on_request_and_with_their_model():
    model = checked(wrapped("llama"))
    cold = tokens_read(model, after_example())
    starts.forget_starts(model.model)
    assert tokens_read(model, after_example()) == cold
    [kept] = (weakref.ref(layers[0][0]) for layers in starts._CACHES[model.model].values())
    del model
    gc.collect()
    assert kept() is None


def test_threads_share_prefixes():
    model = checked(wrapped("llama"))
    calls = [[replace(prompt, project=n % 2 == 0) for prompt in after_example()] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(model.score, calls))
    assert together == list(map(wrapped("llama").score, calls))
    assert len(starts._CACHES[model.model]) == 2


def test_one_question_at_a_time_reads_the_examples_once():
    model = checked(wrapped("llama"))
    first, second = (tokens_read(model, after_example(question)) for question in ("Mary?", "John?"))
    assert second < first / 2
