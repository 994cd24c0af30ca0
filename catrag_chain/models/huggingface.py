"""A local transformers model, causal or seq2seq."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from typing import Literal, Self

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import StrPath, digest
from catrag_chain.core.values import LOCAL_MAX_TOKENS, Completion, Decoding, Prompt, Scores
from catrag_chain.models import generation, loading, scoring
from catrag_chain.models.encoding import Encoded, PromptEncoder, PromptTooLongError, unmark
from catrag_chain.models.network import Network
from catrag_chain.projection.anchors import LAYER_ATTRIBUTES
from catrag_chain.projection.pretrained import (
    check_unbaked,
    is_baked,
    model_fingerprint,
    model_lock,
    model_name,
)
from catrag_chain.projection.projector import Projection
from catrag_chain.projection.residual import has_residual_stream

__all__ = ["HuggingFaceModel", "PromptTooLongError"]

_ADAPTER_STATE = ("active_adapters", "disable_adapters", "scaling")


class HuggingFaceModel:
    """Scores and generates with a transformers model, which it never changes. Safe under threads.

    Args:
        projection: Applied to prompts that ask for it. By default one is fitted on first use, for every
            layer; with "input" that one is the paper's.
        deduplicate: Score a prompt once however often a call repeats it. Benchmarks turn it off.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        *,
        projection: Projection | Literal["input"] | None = None,
        deduplicate: bool = True,
    ) -> None:
        _check_usable(model)
        self.model, self.tokenizer, self.deduplicate = model, tokenizer, deduplicate
        self._input_only = projection == "input"
        self.own_projection = None if projection == "input" else projection
        if self.own_projection is not None:
            check_unbaked(model)
            self.own_projection.check(model)
        self._fitted: Projection | None = None
        self._encoder = PromptEncoder(model, tokenizer)

    @classmethod
    def from_pretrained(
        cls,
        name: StrPath,
        *,
        dtype: str = "auto",
        device: str | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
    ) -> Self:
        """Load a Hub id or a folder. Wrappers loaded with the same arguments share their weights.

        Args:
            dtype: "auto" is bfloat16 where the hardware computes in it, and float32 elsewhere.
            device: By default a GPU if there is one.
        """
        model, tokenizer = loading.load(
            os.fspath(name),
            dtype=dtype,
            device=device,
            revision=revision,
            trust_remote_code=trust_remote_code,
        )
        return cls(model, tokenizer)

    def with_projection(self, projection: Projection | Literal["input"] | None) -> Self:
        """A wrapper of the same weights with another projection."""
        return type(self)(self.model, self.tokenizer, projection=projection, deduplicate=self.deduplicate)

    def __repr__(self) -> str:
        return f"HuggingFaceModel({self.name!r}, dtype={self.dtype!r})"

    @property
    def name(self) -> str:
        """The id or folder that the model came from."""
        return model_name(self.model)

    @property
    def revision(self) -> str | None:
        """The Hub commit that `from_pretrained` loaded. None for a folder or a model loaded elsewhere."""
        return loading.commit_of(self.model)

    @property
    def dtype(self) -> str:
        """The precision's name, such as "bfloat16"."""
        return str(self.model.dtype).removeprefix("torch.")

    @property
    def is_seq2seq(self) -> bool:
        """Whether the model has an encoder."""
        return self.model.config.is_encoder_decoder

    @property
    def context_window(self) -> int:
        """The most tokens that a prompt may have."""
        return self._encoder.window

    @property
    def can_project(self) -> bool:
        """False for a checkpoint that has a projection baked in."""
        return not is_baked(self.model)

    @property
    def projection(self) -> Projection:
        """The given projection, or else the default one, fitted once and kept on disk."""
        from catrag_chain.projection.fitting import cached_projection

        check_unbaked(self.model)
        if self.own_projection:
            return self.own_projection
        with model_lock(self.model):
            self._fitted = self._fitted or cached_projection(
                self.model, self.tokenizer, layers="input" if self._input_only else "all"
            )
            return self._fitted

    @cached_property
    def layer_attributes(self) -> tuple[str, ...]:
        """What the projection removes from the layers, or nothing if it is input-only. Fits nothing."""
        if self.own_projection:
            return self.own_projection.layers.attributes if self.own_projection.layers else ()
        return LAYER_ATTRIBUTES if not self._input_only and has_residual_stream(self.model) else ()

    @property
    def fingerprint(self) -> str:
        """Covers the weights, adapters, precision, chat template and a given projection. Fits nothing."""
        if not getattr(self.model, "peft_config", None):
            return self._fixed_fingerprint
        # Adapters can be switched, scaled or turned off at any time, with no change to a weight.
        layers = [layer for layer in self.model.modules() if hasattr(layer, "adapter_layer_names")]
        states = [[getattr(layer, name, None) for name in _ADAPTER_STATE] for layer in layers]
        return digest(self._fixed_fingerprint, states)

    @cached_property
    def _fixed_fingerprint(self) -> str:
        given = self.own_projection and self.own_projection.fingerprint
        return digest(model_fingerprint(self.model), self.dtype, self.tokenizer.chat_template, given)

    def count_tokens(self, text: str) -> int:
        """The number of tokens in a text, without the chat template."""
        return self._encoder.count(text)

    def score(self, prompts: Sequence[Prompt], *, states: bool = False) -> list[Scores]:
        """Each candidate's log-probability over the whole vocabulary, summed over its tokens.

        Candidates continue the prefill, and no end token is added. If one of them merges with the
        prefill's last token, all of that prompt's scores include that stretch of the prefill.

        Args:
            states: Fill in `Scores.states` too.
        """
        if not all(prompt.candidates for prompt in prompts):
            raise InputError("A prompt has no candidates to score.")
        encoded = [self._encode(prompt, prompt.candidates, states=states) for prompt in prompts]
        scores: dict[int, Scores] = {}
        for network, indices in self._networks(prompts, states=states):
            scored = scoring.score(network, [encoded[at] for at in indices], deduplicate=self.deduplicate)
            scores.update(zip(indices, scored, strict=True))
        return [scores[at] for at in range(len(prompts))]

    def generate(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[Completion]:
        """Each prompt's reply, without its prefill and without the stop string that ended it.

        The finish reason is "stop" for an end token or a stop string, and "length" at `max_tokens` or the
        end of the window.
        """
        replies = [self._reply(prompt, decoding) for prompt in prompts]
        pieces: dict[generation.Reply, list[Completion]] = {reply: [] for reply in replies}
        for network, indices in self._networks(prompts):
            for reply, piece in generation.write(network, [replies[at] for at in indices], decoding):
                pieces[reply].append(piece)
        return [
            Completion("".join(piece.text for piece in parts), parts[-1].finish_reason, parts[-1].usage)
            for parts in pieces.values()
        ]

    def stream(self, prompt: Prompt, decoding: Decoding) -> Generator[Completion, None, None]:
        """The same reply in pieces. The model runs only while the next piece is being asked for."""
        reply = self._reply(prompt, decoding)
        [(network, _)] = self._networks([prompt])
        for _, piece in generation.write(network, [reply], decoding):
            if piece.text or piece.finish_reason:
                yield piece

    def _reply(self, prompt: Prompt, decoding: Decoding) -> generation.Reply:
        generation.check_decoding(decoding)
        encoded = self._encode(prompt)
        after = [unmark(token) for token in encoded.context] if prompt.prefill else []
        room = self.context_window - len(encoded.context) + 1
        return generation.Reply(
            encoded,
            generation.Detokenizer(self.tokenizer, decoding.stop, after=after),
            limit=min(decoding.max_tokens or LOCAL_MAX_TOKENS, room),
            ends=generation.end_tokens(self.model, self.tokenizer).union(decoding.end_tokens),
        )

    def _encode(self, prompt: Prompt, candidates: Sequence[str] = (), *, states: bool = False) -> Encoded:
        marks_reply = not (prompt.project and self.layer_attributes)
        return self._encoder.encode(prompt, candidates, marks_reply=marks_reply, states=states)

    def _networks(
        self, prompts: Sequence[Prompt], *, states: bool = False
    ) -> Iterator[tuple[Network, list[int]]]:
        """A network for each set of attributes that prompts spare, with those prompts' indices."""
        groups = defaultdict(list)
        for at, prompt in enumerate(prompts):
            groups[prompt.spare_attributes].append(at)
        for spared, indices in groups.items():
            projects = any(prompts[at].project for at in indices)
            projection = self.projection.sparing(spared) if projects else None
            yield Network(self.model, projection, states=states), indices


def _check_usable(model: PreTrainedModel) -> None:
    if not model.can_generate():
        raise InputError(
            f"A {type(model).__name__} does not write text. Use a causal or seq2seq language model."
        )
    if any(adapter.is_prompt_learning for adapter in getattr(model, "peft_config", {}).values()):
        raise InputError(f"{model_name(model)} has a prompt-learning adapter. Use a LoRA adapter, or none.")
