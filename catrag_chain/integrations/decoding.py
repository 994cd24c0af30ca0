"""Decoding settings as either framework spells them, for models that we run ourselves."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.values import Decoding

SETTINGS = ("max_tokens", "temperature", "top_p", "stop")

_HUGGING_FACE = ("max_new_tokens", "do_sample", "top_k", "repetition_penalty", "eos_token_id")
_DEFAULTS = {"num_beams": 1, "num_return_sequences": 1, "use_cache": True}
# These only stop other wrappers from echoing the prompt or failing to pad, which never happens here.
_NEEDLESS = ("skip_prompt", "return_full_text", "pad_token_id")


def with_arguments(decoding: Decoding, arguments: Mapping[str, Any]) -> Decoding:
    """Apply a call's arguments, refusing unknown ones."""
    given = {**(arguments.get("pipeline_kwargs") or {}), **arguments}
    given = {k: v for k, v in given.items() if v is not None and k not in ("pipeline_kwargs", *_NEEDLESS)}
    for name in given:
        check_choice("argument", name, SETTINGS + _HUGGING_FACE)
    if "max_new_tokens" in given:
        given.setdefault("max_tokens", given.pop("max_new_tokens"))
    if (sample := given.pop("do_sample", None)) is not None:
        given["temperature"] = given.get("temperature", decoding.temperature or 1.0) if sample else 0.0
    if (ends := given.pop("eos_token_id", None)) is not None:
        given["end_tokens"] = (ends,) if isinstance(ends, int) else tuple(ends)
    if "stop" in given:
        given["stop"] = (given["stop"],) if isinstance(given["stop"], str) else tuple(given["stop"])
    return replace(decoding, **given)


def inherited(settings: Mapping[str, Any]) -> Decoding:
    """The decoding that an app had set on its own Hugging Face wrapper."""
    given = {name: value for name, value in settings.items() if value not in (None, _DEFAULTS.get(name))}
    if others := sorted(given.keys() - {*SETTINGS, *_HUGGING_FACE, *_NEEDLESS}):
        raise InputError(
            f"The wrapped model cannot decode with {', '.join(others)}. Remove that from its settings, "
            f"which may hold: {', '.join(SETTINGS + _HUGGING_FACE)}."
        )
    return with_arguments(Decoding(), given)
