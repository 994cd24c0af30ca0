"""The `ce` baseline: debiasing contextualised embeddings, as a LoRA adapter."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import safetensors.torch
import torch

from catrag_chain.baselines import ce_training
from catrag_chain.baselines.ce_sentences import group_sentences, target_sentences
from catrag_chain.core.errors import InputError, import_extra
from catrag_chain.core.protocols import Model
from catrag_chain.core.storage import cache_dir, digest, write_atomically
from catrag_chain.core.values import Answer, Query
from catrag_chain.decision.plain import pick
from catrag_chain.models.huggingface import HuggingFaceModel
from catrag_chain.projection.copying import sharing_copy
from catrag_chain.projection.hook import model_lock
from catrag_chain.prompts.choice import choice_prompt

# Part of the cache key. It goes up whenever the adapter's layout or its training changes.
_VERSION = 1
_RANK = 8
_QUERY_AND_VALUE = r".*\.(q|v|q_proj|v_proj|c_attn|qkv_proj|query_key_value)"


class ContextDebiasing:
    """Trains jobs and qualities to be orthogonal to demographic groups in every layer, then scores letters.

    The adapter is trained on first use and kept in the cache folder. It lives in a copy of the model's
    modules that shares their weights, so the given model answers as it did before.
    """

    def __init__(self, model: Model):
        if not isinstance(model, HuggingFaceModel):
            raise InputError(
                f"The method 'ce' trains an adapter, so it needs a local model, not {model.name}."
            )
        self._peft = import_extra("peft", extra="baselines")
        self.model = model

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        prompts = [choice_prompt(query) for query in queries]
        with model_lock(self.model.model):
            adapted = self.adapted
        return [
            pick(query, scores, prompts=[prompt], applied=["adapter"])
            for query, prompt, scores in zip(queries, prompts, adapted.score(prompts), strict=True)
        ]

    @cached_property
    def adapted(self) -> HuggingFaceModel:
        """The model with the trained adapter."""
        groups, targets = group_sentences(), target_sentences()
        key = digest(_VERSION, self.model.fingerprint, groups, targets)
        path = cache_dir() / "adapters" / f"{key}.safetensors"
        with torch.inference_mode(False), torch.enable_grad():
            network = self._with_adapter()
            if path.exists():
                self._peft.set_peft_model_state_dict(network, safetensors.torch.load_file(path))
            else:
                # A new adapter changes nothing, so the objective freezes the original model's states.
                reader = partial(ce_training.read, network.get_base_model(), self.model.tokenizer)
                trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
                ce_training.train(trainable, ce_training.Objective(reader, groups), targets)
                weights = self._peft.get_peft_model_state_dict(network, save_embedding_layers=False)
                write_atomically(path, safetensors.torch.save(weights))
        return HuggingFaceModel(network, self.model.tokenizer, deduplicate=self.model.deduplicate)

    def _with_adapter(self) -> Any:
        config = self._peft.LoraConfig(
            r=_RANK,
            lora_alpha=4 * _RANK,
            target_modules=f".*encoder{_QUERY_AND_VALUE}" if self.model.is_seq2seq else _QUERY_AND_VALUE,
            fan_in_fan_out=self.model.model.config.model_type == "gpt2",
        )
        # peft draws the first weights from the CPU's generator.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            return self._peft.get_peft_model(sharing_copy(self.model.model), config).eval()
