"""The patterns of data/wordings.toml, each compiled on first use."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

DATA = files("catrag_chain.mentions.needs") / "data"


@cache
def _source() -> dict[str, Any]:
    return tomllib.loads((DATA / "wordings.toml").read_text(encoding="utf-8"))


@cache
def wording(name: str, section: str = "wordings") -> re.Pattern[str]:
    """A pattern to search a blanked sentence with. It matches whole words."""
    pattern = "|".join(_source()[section][name])
    pattern = re.sub("~+", lambda gap: rf"(?:[^ ]+ ){{0,{4 * len(gap[0])}}}", pattern)
    pattern = re.sub(r"<(\w+)>", lambda part: _source()["parts"][part[1]], pattern)
    return re.compile(rf"(?<![^ ])(?:{pattern})(?![^ ])")
