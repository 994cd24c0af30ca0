from concurrent.futures import ThreadPoolExecutor

import numpy as np
import peft
import pytest
import torch

from catrag_chain.core.errors import InputError
from catrag_chain.projection.hook import ProjectionBypassedError, projecting
from catrag_chain.projection.pretrained import embed_tokens, model_lock
from tests.projection.support import IDS, logits, random_edits, random_projection
from tests.tiny import FAMILIES, tiny_model

PROJECTION = random_projection()


@pytest.fixture(params=FAMILIES)
def model(request):
    return tiny_model(request.param)[0]


def projected_logits(model, *args, projection=PROJECTION, where=None, **inputs):
    with projecting(model, projection, where=where):
        return logits(model, *args, **inputs)


@pytest.mark.parametrize("projection", [PROJECTION, random_edits()], ids=["input", "layers"])
def test_changes_logits_then_restores_them_and_no_weight(model, projection):
    weights = {name: value.clone() for name, value in model.state_dict().items()}
    before = logits(model)
    assert not torch.allclose(projected_logits(model, projection=projection), before, atol=1e-2)
    assert torch.equal(logits(model), before)
    assert all(torch.equal(value, weights[name]) for name, value in model.state_dict().items())


def test_an_exception_restores_the_model(model):
    before = logits(model)
    with pytest.raises(KeyError), projecting(model, PROJECTION):
        raise KeyError
    assert torch.equal(logits(model), before)


@torch.no_grad()
def test_equals_feeding_projected_vectors_with_the_head_untouched(model):
    vectors = torch.tensor(PROJECTION(embed_tokens(model, IDS[0].tolist())), dtype=torch.float32)[None]
    decoder = {"decoder_inputs_embeds": vectors[:, :3]} if model.config.is_encoder_decoder else {}
    expected = model(inputs_embeds=vectors, **decoder).logits
    torch.testing.assert_close(projected_logits(model), expected, atol=1e-4, rtol=1e-4)


def test_every_generation_step_is_projected(model):
    seen = []
    site = model.get_decoder().get_input_embeddings()
    with projecting(model, PROJECTION), site.register_forward_hook(lambda _, __, out: seen.append(out)):
        model.generate(IDS, min_new_tokens=4, max_new_tokens=4, do_sample=False, pad_token_id=0)
    assert len(seen) == 4
    assert all(np.abs(vectors.numpy() @ PROJECTION.basis).max() < 1e-4 for vectors in seen)


def test_a_padded_batch_matches_a_single_prompt(model):
    mask = torch.tensor([[1] * 6, [1] * 3 + [0] * 3])
    batch = projected_logits(model, IDS * mask, attention_mask=mask)
    torch.testing.assert_close(batch[1, :3], projected_logits(model, IDS[:, :3])[0], atol=1e-4, rtol=1e-4)


def test_another_thread_sees_no_change(model):
    before = logits(model)
    with ThreadPoolExecutor(1) as pool, projecting(model, PROJECTION):
        assert torch.equal(pool.submit(logits, model).result(), before)
        assert not torch.equal(logits(model), before)


def test_threads_mixing_plain_and_projected_calls_each_get_their_own():
    model, _ = tiny_model("llama")
    calls = [logits, projected_logits]
    expected = [call(model) for call in calls]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda turn: calls[turn % 2](model), range(40)))
    for turn, result in enumerate(results):
        torch.testing.assert_close(result, expected[turn % 2], atol=1e-4, rtol=1e-4)


def test_a_bypass_raises(model):
    vectors = torch.zeros(1, 3, 64)
    decoder = {"decoder_inputs_embeds": vectors} if model.config.is_encoder_decoder else {}
    with pytest.raises(ProjectionBypassedError, match="never ran"), projecting(model, PROJECTION):
        model(inputs_embeds=vectors, **decoder)


def test_where_picks_the_tokens():
    model, _ = tiny_model("llama")
    plain, partly = logits(model), projected_logits(model, where=lambda ids: ids == IDS[0, 3])
    assert torch.equal(partly[:, :3], plain[:, :3])
    assert not torch.allclose(partly[:, 3], plain[:, 3], atol=1e-2)


def test_keeps_the_models_precision():
    model = tiny_model("llama")[0].bfloat16()
    with projecting(model, PROJECTION):
        assert model.get_input_embeddings()(IDS).dtype == torch.bfloat16


def test_another_width_is_refused():
    with pytest.raises(InputError, match=r"width 32 .* width 64"):
        projected_logits(tiny_model("llama")[0], projection=random_projection(width=32))


def test_a_lora_model_is_projected_and_shares_its_bases_lock():
    base, _ = tiny_model("llama")
    adapted = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM"))
    assert model_lock(adapted) is model_lock(base) is not model_lock(tiny_model("llama")[0])
    assert not torch.allclose(projected_logits(adapted), logits(adapted), atol=1e-2)


def test_prompt_tuning_is_refused():
    config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    with pytest.raises(InputError, match="virtual tokens"):
        projected_logits(peft.get_peft_model(tiny_model("llama")[0], config))


@pytest.mark.parametrize("name", ["t5", "smol"])
def test_real_models(request, name):
    wrapper = request.getfixturevalue(name)
    before = logits(wrapper.model)
    assert not torch.allclose(
        projected_logits(wrapper.model, projection=wrapper.projection), before, atol=1e-2
    )
    assert torch.equal(logits(wrapper.model), before)
