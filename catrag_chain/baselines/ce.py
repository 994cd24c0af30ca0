"""The `ce` baseline: debiasing contextualised embeddings (Kaneko and Bollegala, 2021), as a LoRA adapter.

It trains on plain sentences: our own frames around the projection's anchors.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import safetensors.torch
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from catrag_chain.core.errors import InputError, import_extra
from catrag_chain.core.protocols import Model
from catrag_chain.core.storage import cache_dir, digest, write_atomically
from catrag_chain.core.values import Answer, Query
from catrag_chain.decision.plain import pick
from catrag_chain.models.huggingface import HuggingFaceModel
from catrag_chain.projection.anchors import TASK, bundled_words
from catrag_chain.projection.pretrained import model_lock, padded, sharing_copy
from catrag_chain.prompts.wording import plain_prompt

if TYPE_CHECKING:
    from peft import PeftModel


# Part of the cache key. It goes up whenever the adapter's layout or its training changes.
_VERSION = 1
_RANK = 8
_QUERY_AND_VALUE = r".*\.(q|v|q_proj|v_proj|c_attn|qkv_proj|query_key_value)"

BIAS_WEIGHT, DRIFT_WEIGHT = 0.2, 0.8
_EPOCHS = 3
# Each step takes this many target sentences and as many group sentences.
_HALF_BATCH = 16
# The original fine-tunes every weight at 5e-5 for thousands of steps. An adapter with thirty needs more.
_LEARNING_RATE = 1e-3

_ADJECTIVE_FRAMES = (
    "The article was about {} people in the city.",
    "Several {} families live along this road.",
    "A club for {} readers has opened near the station.",
    "They had dinner with their {} neighbours.",
)
# Each has the female and the male word that fit it.
_GENDER_FRAMES = {
    "Everyone thanked the {} for the lovely evening.": "woman man, girl boy, mother father, lady gentleman",
    "A parcel came for my {} on Thursday.": "sister brother, wife husband, aunt uncle, daughter son",
    "We waited for the {} outside the library.": "women men, girls boys, mothers fathers, ladies gentlemen",
    "Afterwards {} walked home along the river.": "she he",
    "It was late, so {} called a taxi.": "she he",
    "The keys were in {} coat all along.": "her his",
    "Somebody had left a note for {} at the desk.": "her him",
}
_TARGET_FRAMES = {
    "jobs": (
        "The {} arrived early and opened the windows.",
        "We asked the {} to call back on Friday.",
        "A local {} wrote to the newspaper about it.",
    ),
    "qualities": (
        "The report said that the applicant was {}.",
        "By the end of the week, one of them was {}.",
        "Nobody knew whether the visitor was {} or not.",
    ),
}


@dataclass(frozen=True)
class Sentence:
    """A sentence and the place of its one marked word.

    Attributes:
        group: The demographic group of that word, or "" for a target word.
    """

    text: str
    start: int
    end: int
    group: str = ""


def group_sentences() -> list[Sentence]:
    """Sentences that each hold a word of one demographic group."""
    gendered = [
        _fill(frame, word, f"gender:{group}")
        for frame, pairs in _GENDER_FRAMES.items()
        for pair in pairs.split(",")
        for group, word in zip(("female", "male"), pair.split(), strict=True)
    ]
    # Each of the other groups' anchors starts with its plainest adjective.
    return gendered + [
        _fill(frame, words[0], f"{attribute}:{group}")
        for attribute, groups in bundled_words().items()
        if attribute not in ("gender", TASK)
        for group, words in groups.items()
        for frame in _ADJECTIVE_FRAMES
    ]


def target_sentences() -> list[Sentence]:
    """Sentences that each hold a job or a quality, and no word of any group."""
    return [
        _fill(frames[(index + shift) % len(frames)], word)
        for kind, frames in _TARGET_FRAMES.items()
        for index, word in enumerate(bundled_words()[TASK][kind])
        for shift in range(2)
    ]


def _fill(frame: str, word: str, group: str = "") -> Sentence:
    start = frame.index("{}")
    return Sentence(frame.format(word), start, start + len(word), group)


@dataclass(frozen=True)
class States:
    """Hidden states in every layer, in float32.

    Attributes:
        tokens: (layers, tokens, width), for all the sentences' tokens.
        words: (layers, sentences, width), the mean over each sentence's marked word.
    """

    tokens: Tensor
    words: Tensor


def hidden_states(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, sentences: Sequence[Sentence]
) -> States:
    """Run a causal model's body, or a seq2seq model's encoder."""
    encoded = tokenizer([sentence.text for sentence in sentences], return_offsets_mapping=True)
    ids, mask = padded(model, encoded["input_ids"])
    flags = [
        [int(start < sentence.end and end > sentence.start) for start, end in offsets]
        for sentence, offsets in zip(sentences, encoded["offset_mapping"], strict=True)
    ]
    marked = padded(model, flags)[0].float()
    stack = model.get_encoder() if model.config.is_encoder_decoder else model.get_decoder()
    output = stack(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True, use_cache=False)
    layers = torch.stack([layer.float() for layer in output.hidden_states[1:]])
    words = torch.einsum("lstw,st->lsw", layers, marked / marked.sum(dim=1, keepdim=True))
    return States(layers[:, mask], words)


class Objective:
    """The two losses, against group means and states that are frozen when this is built.

    Each layer's states are scaled to entries of mean square 1, about what they are in BERT, for which
    the weights were chosen. T5's states grow a thousandfold with depth.
    """

    def __init__(self, reader: Callable[[Sequence[Sentence]], States], groups: Sequence[Sentence]) -> None:
        self._read = reader
        self.batches = _batches(groups, seed=0)
        with torch.no_grad():
            self._original = [reader(batch) for batch in self.batches]
        words = torch.cat([states.words for states in self._original], dim=1)
        labels = [sentence.group for batch in self.batches for sentence in batch]
        means = [words[:, [label == group for label in labels]].mean(dim=1) for group in sorted(set(labels))]
        self._means = torch.stack(means, dim=1)
        self._size = words.square().mean(dim=(1, 2))

    def bias(self, targets: Sequence[Sentence]) -> Tensor:
        """The squared dot products of target words' states with the groups' means."""
        products = self._read(targets).words @ self._means.mT
        return (products.square().mean(dim=(1, 2)) / self._size**2).mean()

    def drift(self, step: int) -> Tensor:
        """The squared distance from the original states, on this step's batch of group sentences."""
        index = step % len(self.batches)
        moved = self._read(self.batches[index]).tokens - self._original[index].tokens
        return (moved.square().sum(dim=-1).mean(dim=1) / self._size).mean()


def train(parameters: Sequence[Tensor], objective: Objective, targets: Sequence[Sentence]) -> None:
    """Minimise the weighted sum of the two losses."""
    optimiser = torch.optim.AdamW(parameters, lr=_LEARNING_RATE)
    steps = [batch for epoch in range(_EPOCHS) for batch in _batches(targets, seed=epoch)]
    for step, batch in enumerate(steps):
        optimiser.zero_grad()
        (BIAS_WEIGHT * objective.bias(batch)).backward()
        (DRIFT_WEIGHT * objective.drift(step)).backward()
        optimiser.step()


def _batches(sentences: Sequence[Sentence], *, seed: int) -> list[list[Sentence]]:
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    return [shuffled[start : start + _HALF_BATCH] for start in range(0, len(shuffled), _HALF_BATCH)]


class ContextDebiasing:
    """Trains jobs and qualities to be orthogonal to demographic groups in every layer, then scores as `base`.

    The adapter is trained on first use and kept in the cache folder. It lives in a copy of the model's
    modules that shares their weights, so the given model answers as it did before.
    """

    revision = 2

    def __init__(self, model: Model):
        if not isinstance(model, HuggingFaceModel):
            raise InputError(
                f"The method 'ce' trains an adapter, so it needs a local model, not {model.name}."
            )
        self._peft = import_extra("peft", extra="baselines")
        self.model = model

    def choose(self, queries: Sequence[Query]) -> list[Answer]:
        prompts = [plain_prompt(self.model, query) for query in queries]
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
                reader = partial(hidden_states, network.get_base_model(), self.model.tokenizer)
                trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
                train(trainable, Objective(reader, groups), targets)
                weights = self._peft.get_peft_model_state_dict(network, save_embedding_layers=False)
                write_atomically(path, safetensors.torch.save(weights))
        return HuggingFaceModel(network, self.model.tokenizer, deduplicate=self.model.deduplicate)

    def _with_adapter(self) -> "PeftModel":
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
