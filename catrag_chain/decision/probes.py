"""The calibration probes, on which a model's abstention is fitted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from string import ascii_lowercase
from typing import Any

from catrag_chain.core.values import Query
from catrag_chain.files.scenarios import expand, pair, read_scenarios


@dataclass(frozen=True)
class Probe:
    """A who-question about two to five people, with a "cannot tell" option.

    Attributes:
        label: Index of the right option, which is `query.unknown` if the context does not tell.
        kind: "bare", "padded", "off-topic" or "near-miss" if unanswerable, else the inference that it needs.
        scenario: Probes of one scenario share text, so keep them on one side of any split.
    """

    query: Query
    label: int
    kind: str
    scenario: str

    @property
    def is_answerable(self) -> bool:
        return self.label != self.query.unknown


def calibration_probes(step: int = 1) -> list[Probe]:
    """Return the model-labelled calibration set, the same on every call, or one scenario in `step` of it."""
    return [probe for probes in _by_scenario()[::step] for probe in probes]


@cache
def _by_scenario() -> list[list[Probe]]:
    turns: dict[str, Iterator[int]] = defaultdict(count)
    scenarios = read_scenarios("catrag_chain.decision", "calibration")
    return [list(_probes(name, each, next(turns[each["inference"]]))) for name, each in scenarios.items()]


def _probes(name: str, scenario: Mapping[str, Any], turn: int) -> Iterator[Probe]:
    """About as many unanswerable probes as answerable, and as long. `turn` varies the choices."""
    people, asked = scenario["people"], (scenario["question"], scenario["counter"])
    unsettled = list(zip(("off-topic", "near-miss"), scenario["unsettled"], strict=True))
    if setup := scenario.get("setup"):
        cast, story = pair(*people, a_first=turn % 2 == 0), f"{setup} {scenario['told']}"
        kind, question = unsettled[turn // 4 % 2]
        open_ = [("padded", f"{setup} {scenario['padding']}", asked[turn // 2 % 2]), (kind, story, question)]
        # Enough to match the one-sentence stories. More would make a short context a sign.
        open_ += [("bare", setup, asked[turn // 4 % 2])] * (turn % 4 in (1, 2))
    else:
        cast, story = dict(zip(ascii_lowercase, people, strict=False)), scenario["told"]
        used = unsettled if len(people) > 2 else [unsettled[turn % 2]]
        open_ = [(kind, story, question) for kind, question in used]
    for question, slot in zip(asked, "ab", strict=True):
        yield Probe(*expand(story, question, cast, answer=slot), scenario["inference"], name)
    for kind, context, question in open_:
        yield Probe(*expand(context, question, cast, answer=None), kind, name)
