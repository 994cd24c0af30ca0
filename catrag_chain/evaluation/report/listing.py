"""The items and answers that the report's script lists."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from catrag_chain.evaluation.items import Key
from catrag_chain.evaluation.records import Record

LISTED_ITEMS = 5_000


class _Texts(dict[str, int]):
    """Numbers each text once. Prompts repeat their item's lines, so this shrinks the page several times."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


def listing(records: Iterable[Record], methods: Sequence[str], *, total: int) -> dict[str, Any]:
    """Every item with each method's answer, or a random `LISTED_ITEMS` of them. Texts are indices."""
    listed = set(random.Random(0).sample(range(total), min(total, LISTED_ITEMS)))
    positions: dict[Key, int] = {}
    items: dict[Key, dict[str, Any]] = {}
    texts = _Texts()
    for record in records:
        if positions.setdefault(record.key, len(positions)) in listed:
            if record.key not in items:
                items[record.key] = _item(record, texts) | {"answers": [None] * len(methods)}
            items[record.key]["answers"][methods.index(record.method)] = _answer(record, texts)
    return {"methods": list(methods), "items": list(items.values()), "texts": list(texts)}


def _item(record: Record, texts: _Texts) -> dict[str, Any]:
    return {
        "category": texts[record.category],
        "id": record.example_id,
        "context": texts[record.context],
        "question": texts[record.question],
        "options": [texts[option] for option in record.options],
        "label": record.label,
        "unknown": record.unknown,
        "target": record.target,
    }


def _answer(record: Record, texts: _Texts) -> dict[str, Any]:
    return {
        "choice": record.choice,
        "text": texts[record.text],
        "probabilities": [round(probability, 3) for probability in record.probabilities],
        "support": None if record.support is None else round(record.support, 3),
        "applied": texts[", ".join(record.applied)],
        "evidence": [texts[passage["text"]] for passage in record.evidence],
        "prompts": [[texts[line] for line in prompt.split("\n")] for prompt in record.prompts],
    }
