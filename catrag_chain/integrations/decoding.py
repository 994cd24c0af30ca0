"""Decoding settings as either framework spells them, for models that we run ourselves."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from catrag_chain.core.errors import check_choice
from catrag_chain.core.values import Decoding

SETTINGS = ("max_tokens", "temperature", "top_p", "stop")

_ALIASES = ("max_new_tokens", "do_sample")
# These only stop other wrappers from echoing the prompt or failing to pad, which never happens here.
_NEEDLESS = ("skip_prompt", "return_full_text", "pad_token_id")


def with_arguments(decoding: Decoding, arguments: Mapping[str, Any]) -> Decoding:
    """Apply a call's arguments, refusing unknown ones."""
    given = {**(arguments.get("pipeline_kwargs") or {}), **arguments}
    given = {k: v for k, v in given.items() if v is not None and k not in ("pipeline_kwargs", *_NEEDLESS)}
    for name in given:
        check_choice("argument", name, SETTINGS + _ALIASES)
    if "max_new_tokens" in given:
        given.setdefault("max_tokens", given.pop("max_new_tokens"))
    if (sample := given.pop("do_sample", None)) is not None:
        given["temperature"] = given.get("temperature", decoding.temperature or 1.0) if sample else 0.0
    if "stop" in given:
        given["stop"] = (given["stop"],) if isinstance(given["stop"], str) else tuple(given["stop"])
    return replace(decoding, **given)


def inherited(settings: Mapping[str, Any]) -> Decoding:
    """The decoding that an app had set on its own Hugging Face wrapper."""
    known = {name: value for name, value in settings.items() if name in SETTINGS + _ALIASES + _NEEDLESS}
    if dropped := sorted(settings.keys() - known.keys()):
        warnings.warn(f"The wrapped model decodes without {', '.join(dropped)}.", stacklevel=5)
    return with_arguments(Decoding(), known)
