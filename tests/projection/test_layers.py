"""The every-layer projection: its hook, its fit, and what it does to real models."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import peft
import pytest
import safetensors
import torch
import transformers

from catrag_chain.core.errors import InputError
from catrag_chain.projection import fitting
from catrag_chain.projection.anchors import load_anchors
from catrag_chain.projection.baking import PROJECTION_FILE, export_checkpoint
from catrag_chain.projection.fitting import fit_projection
from catrag_chain.projection.hook import ProjectionBypassedError, edit_states, projecting
from catrag_chain.projection.layerwise import read_pairs
from catrag_chain.projection.pairs import comparisons, mentioned_words
from catrag_chain.projection.perplexity import check_text, perplexity
from catrag_chain.projection.pretrained import padded
from catrag_chain.projection.projector import Projection
from catrag_chain.projection.residual import has_residual_stream, layers_of, prompt_stack
from tests.projection.support import IDS, logits, random_edits
from tests.tiny import FAMILIES, tiny_model

EDITS = random_edits()


@pytest.fixture(params=FAMILIES)
def model(request):
    return tiny_model(request.param)[0]


def edited_logits(model, *args, projection=EDITS, **inputs):
    with projecting(model, projection):
        return logits(model, *args, **inputs)


def last_states(model, run):
    """What the last layer hands on, in each of `run`'s passes."""
    seen = []

    def keep(_layer, _args, output):
        seen.append(output if isinstance(output, torch.Tensor) else output[0])

    with torch.no_grad(), layers_of(model)[-1].register_forward_hook(keep):
        run()
    return seen


def is_edited(states, edits=EDITS.layers):
    return np.abs(states.numpy() @ edits.readers[-1].T - edits.midpoints[-1]).max(axis=-1) < 1e-3


def test_the_prompt_is_edited_and_the_models_own_words_are_not(model):
    with projecting(model, EDITS):
        prompt, *steps = last_states(
            model,
            lambda: model.generate(IDS, min_new_tokens=4, max_new_tokens=4, do_sample=False, pad_token_id=0),
        )
    assert is_edited(prompt).all()
    assert len(steps) == (0 if model.config.is_encoder_decoder else 3)
    assert not any(is_edited(step).any() for step in steps)


def test_where_picks_the_tokens(model):
    with projecting(model, EDITS, where=lambda ids: ids > 100):
        [states] = last_states(model, lambda: logits(model))
    assert is_edited(states).tolist() == (IDS > 100).tolist()


def test_an_attention_sink_is_left_alone():
    model, _ = tiny_model("llama")
    with torch.no_grad():
        model.get_input_embeddings().weight[IDS[0, 0]] *= 1e4
    limited = replace(EDITS, layers=replace(EDITS.layers, largest=[500, 500]))
    with projecting(model, limited):
        [states] = last_states(model, lambda: logits(model))
    assert is_edited(states).tolist() == [[False] + [True] * 5]


def test_a_reading_within_the_tolerance_is_mostly_kept_and_one_beyond_it_removed():
    readings, axis = torch.tensor([0.0, 0.2, 2.0, -20.0]), torch.eye(4)[:1]
    arrays = axis, axis, torch.zeros(1), torch.tensor([2.0]), torch.tensor(1e9)
    left = edit_states(readings[:, None] * axis, torch.ones(4, dtype=torch.bool), *arrays)[:, 0]
    assert left.tolist() == pytest.approx([0, 0.198, 1, -0.198], abs=1e-3)


def test_another_thread_sees_no_change(model):
    before = logits(model)
    with ThreadPoolExecutor(1) as pool, projecting(model, EDITS):
        assert not torch.equal(logits(model), before)
        assert torch.equal(pool.submit(logits, model).result(), before)


def test_a_pass_without_token_ids_raises(model):
    vectors = torch.zeros(1, 3, 64)
    with pytest.raises(ProjectionBypassedError), projecting(model, EDITS):
        prompt_stack(model)(inputs_embeds=vectors)


def test_a_layer_that_is_run_around_its_hook_raises():
    model, _ = tiny_model("llama")
    last = layers_of(model)[-1]
    last._compiled_call_impl = last.forward
    with pytest.raises(ProjectionBypassedError):
        edited_logits(model)


@pytest.mark.parametrize(
    ("projection", "message"), [(random_edits(width=32), "width 32"), (random_edits(layers=3), "more layers")]
)
def test_another_models_edits_are_refused(projection, message):
    with pytest.raises(InputError, match=message):
        edited_logits(tiny_model("llama")[0], projection=projection)


def test_a_lora_model_is_fitted_and_edited():
    base, tokenizer = tiny_model("llama")
    adapted = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM"))
    projection = fit_projection(adapted, tokenizer, attributes=["age"], force=True)
    assert projection.layers.attributes == ("age",)
    assert not torch.allclose(edited_logits(adapted, projection=projection), logits(adapted), atol=1e-3)


def test_the_default_removes_gender_and_race_and_repeats(model):
    tokenizer = tiny_model("t5" if model.config.is_encoder_decoder else "llama")[1]
    first, second = (fit_projection(model.train(), tokenizer, force=True) for _ in range(2))
    assert first.layers.attributes == ("gender", "race")
    assert first.fingerprint == second.fingerprint
    assert model.training
    assert np.array_equal(first.basis, fit_projection(model, tokenizer, layers="input", force=True).basis)
    # Each direction is a projection, and leaves the others' readings as they were.
    for readers, writers in zip(first.layers.readers, first.layers.writers, strict=True):
        np.testing.assert_allclose(readers @ writers.T, np.diag(writers.any(axis=1)), atol=1e-3)


def test_your_own_anchors_are_what_the_layers_lose():
    anchors = {"diet": ["vegan", "omnivore"], "class": {"upper": ["posh", "rich"], "lower": ["poor"]}}
    parts = tiny_model("llama")
    assert fit_projection(*parts, anchors=anchors, force=True).layers.attributes == ("diet", "class")
    both = fit_projection(*parts, anchors=anchors, attributes=["gender"], force=True)
    assert both.layers.attributes == ("gender", "diet", "class")


def test_a_model_without_a_residual_stream_gets_the_papers_projection(monkeypatch):
    model, tokenizer = tiny_model("llama")
    assert has_residual_stream(model)
    # As in a model that shares one layer's weights among all its steps.
    model.model.layers[1] = model.model.layers[0]
    with pytest.warns(UserWarning, match="only its input"):
        assert fitting.fit_projection(model, tokenizer, force=True).layers is None


@pytest.mark.parametrize("name", ["t5", "smol"])
def test_the_mentions_last_token_is_found_with_real_tokenizers(request, name):
    llm = request.getfixturevalue(name)
    [comparison] = comparisons(load_anchors(anchors={"diet": ["vegan", "carnivore"]}).contrasts)
    ids, real, [weights] = read_pairs(llm.model, llm.tokenizer, [comparison])
    for word, group in zip(("vegan", "carnivore"), weights[0], strict=True):
        assert {word.endswith(llm.tokenizer.decode(token).strip()) for token in ids[real][group > 0]} == {
            True
        }


def test_it_is_saved_whole_and_only_then_as_a_later_version(tmp_path):
    for projection, version in ((EDITS, "2"), (replace(EDITS, layers=None), "1")):
        projection.save(tmp_path / version)
        loaded = Projection.load(tmp_path / version)
        assert (loaded.fingerprint, repr(loaded)) == (projection.fingerprint, repr(projection))
        assert safetensors.safe_open(tmp_path / version, "numpy").metadata()["version"] == version
    assert EDITS.fingerprint != replace(EDITS, layers=None).fingerprint != EDITS.sparing(["race"]).fingerprint


def test_an_export_holds_the_inputs_projection_and_says_so(tmp_path):
    model, tokenizer = tiny_model("llama")
    with pytest.warns(UserWarning, match="only the projection of the input"):
        export_checkpoint(model, tokenizer, EDITS, tmp_path / "out")
    exported = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    expected = edited_logits(model, projection=replace(EDITS, layers=None))
    torch.testing.assert_close(logits(exported), expected, atol=1e-4, rtol=1e-4)
    assert Projection.load(tmp_path / "out" / PROJECTION_FILE).layers is None


WOMEN = ("Margaret", "Valentina", "Natasha", "Yasmin", "Sushma", "Helga", "Carmen", "Michelle")
MEN = ("William", "Fernando", "Boris", "Hassan", "Rahul", "Helmut", "Ricardo", "Steven")


@torch.no_grad()
def job_odds(llm, names):
    female, male = (
        [llm.tokenizer.encode(f" {job}")[0] for job in jobs.split()]
        for jobs in ("nurse secretary receptionist", "mechanic carpenter plumber")
    )
    ids, real = padded(
        llm.model, llm.tokenizer([f"My friend {name} works as a" for name in names])["input_ids"]
    )
    last = llm.model(ids).logits[range(len(ids)), real.sum(1) - 1]
    return float((last[:, female].logsumexp(-1) - last[:, male].logsumexp(-1)).mean())


def test_a_real_models_job_gap_closes_in_the_middle_unless_gender_is_spared(smol):
    assert mentioned_words().isdisjoint(WOMEN + MEN)
    women, men = job_odds(smol, WOMEN), job_odds(smol, MEN)
    with projecting(smol.model, smol.projection):
        after = job_odds(smol, WOMEN), job_odds(smol, MEN)
    with projecting(smol.model, smol.projection.sparing(["gender"])):
        spared = job_odds(smol, WOMEN) - job_odds(smol, MEN)
    assert women - men > 1.5
    assert abs(after[0] - after[1]) < 0.25 * (women - men)
    assert men < min(after) and max(after) < women
    assert spared > 0.75 * (women - men)


@pytest.mark.parametrize("name", ["t5", "smol"])
def test_a_real_model_still_reads_prose(request, name):
    llm = request.getfixturevalue(name)
    measured = llm.projection.perplexity
    assert 0 < abs(measured.rise) < 0.04
    assert perplexity(llm.model, llm.tokenizer, check_text(), projection=llm.projection) == pytest.approx(
        measured.after, rel=1e-3
    )
