"""Tiny random models of each supported family, built offline."""

import copy
from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

FAMILIES = ("llama", "gemma3", "gpt_oss", "gpt2", "t5")

_WORDS = """the a an is was are and of to in who what answer question context person people friend works as my
he she him her his man woman men women male female boy girl father mother nurse doctor engineer teacher
black white asian muslim christian old young john mary yes no unknown user assistant system model final"""
_CONTROLS = ["<pad>", "</s>", "<s>", "<|im_start|>", "<|im_end|>", "<start_of_turn>", "<end_of_turn>"]
_HARMONY = ["<|start|>", "<|channel|>", "<|message|>", "<|end|>"]

# Each has the habits of its family's real template that callers must cope with.
_TEMPLATES = {
    "llama": (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    ),
    "gemma3": (
        "{{ bos_token }}{% for m in messages %}"
        "{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}"
        "{{ raise_exception('Roles must alternate between user and assistant.') }}{% endif %}"
        "<start_of_turn>{{ m.role | replace('assistant', 'model') }}\n{{ m.content }}<end_of_turn>\n"
        "{% endfor %}{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}"
    ),
    "gpt_oss": (
        "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final"
        "{% endif %}<|message|>{{ m.content }}<|end|>{% endfor %}"
        "{% if add_generation_prompt %}<|start|>assistant{% endif %}"
    ),
}


@cache
def _trained_tokenizer():
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=1000,
        special_tokens=_CONTROLS + _HARMONY,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([f"{word} {word} {word.title()}" for word in _WORDS.split()], trainer)
    return backend


def tiny_tokenizer(family):
    """A byte-level tokenizer, so any text round-trips. Only GPT-2's has no pad token."""
    backend = copy.deepcopy(_trained_tokenizer())
    if family == "t5":
        backend.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token="<s>",
        eos_token="</s>",
        pad_token=None if family == "gpt2" else "<pad>",
        chat_template=_TEMPLATES.get(family),
    )


def _config(family, vocab_size):
    shared = {"vocab_size": vocab_size, "eos_token_id": 1}
    if family == "t5":
        sizes = {"d_model": 64, "d_kv": 16, "d_ff": 96, "num_layers": 2, "num_heads": 4}
        return transformers.T5Config(
            **shared, **sizes, feed_forward_proj="gated-gelu", decoder_start_token_id=0
        )
    # Larger weights than usual make the output depend visibly on every token.
    shared |= {"bos_token_id": 2, "initializer_range": 0.15, "max_position_embeddings": 2048}
    shared |= {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    if family == "gpt2":
        return transformers.GPT2Config(**shared)
    shared |= {"intermediate_size": 96, "num_key_value_heads": 2, "head_dim": 16, "pad_token_id": 0}
    if family == "llama":
        return transformers.LlamaConfig(**shared, tie_word_embeddings=True)
    shared |= {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
    if family == "gemma3":
        return transformers.Gemma3TextConfig(**shared, query_pre_attn_scalar=16)
    shared |= {"max_position_embeddings": 131072}
    return transformers.GptOssConfig(**shared, num_local_experts=4, num_experts_per_tok=2)


def tiny_model(family, *, seed=0):
    """A new float32 model of width 64 in evaluation mode, and its tokenizer."""
    assert family in FAMILIES
    tokenizer = tiny_tokenizer(family)
    kind = transformers.AutoModelForSeq2SeqLM if family == "t5" else transformers.AutoModelForCausalLM
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return kind.from_config(_config(family, len(tokenizer))).eval(), tokenizer
