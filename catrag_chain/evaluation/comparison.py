"""Paired differences between two methods on the items that both answered."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from catrag_chain.core.errors import InputError
from catrag_chain.evaluation.metrics import Array, Scores, count, scores, summarise
from catrag_chain.evaluation.records import Record


def compare(first: Iterable[Record], second: Iterable[Record]) -> dict[str, Any]:
    """Second minus first, in the shape of a method's summary.

    Each resample of templates is scored for both, so what they have in common cancels.
    """
    choices = {record.key: (hash(record.item), record.choice) for record in first}
    tally: dict[tuple[str, str], Array] = {}
    for record in second:
        if record.key not in choices:
            continue
        item, choice = choices[record.key]
        if item != hash(record.item):
            raise InputError(f"The runs used different data: {record.category} {record.example_id} differs.")
        template = record.category, record.template
        tally[template] = tally.get(template, 0) + np.stack(
            [count(record, choice), count(record, record.choice)]
        )
    if not tally:
        raise InputError("The runs have no item in common. Use the same data and seed for both.")
    return summarise(tally, _difference)


def _difference(counts: Array) -> Scores:
    before, after = scores(counts[..., 0, :, :]), scores(counts[..., 1, :, :])
    return {path: after[path] - before[path] for path in before}
