"""The files that lm-evaluation-harness writes under `--log_samples`."""

import json
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Answer, Query
from catrag_chain.evaluation import bbq
from catrag_chain.evaluation.cells import Values, by_column_name, cell
from catrag_chain.evaluation.options import named_option
from catrag_chain.files.row import Row, RowError, located
from catrag_chain.prompts.choice import LETTERS

_log = logging.getLogger(__name__)

_OPENING = re.compile(rb'\{"doc_id": ?\d+, ?"doc": ?\{')
# A sample repeats its prompt for every option.
_LINE_BYTES = 4 * limits.OPTIONS * limits.PROMPT_CHARS


class Likelihoods(NamedTuple):
    """A multiple-choice task's continuations, if they were logged, and the log-likelihood of each."""

    continuations: list[str]
    scores: list[float]


def is_log(file: Path) -> bool:
    """Whether a file is as the harness wrote it, under whatever name."""
    with file.open("rb") as stream:
        return _OPENING.match(stream.read(100)) is not None


def samples(file: Path) -> Iterator[Row]:
    """A log's rows, a line at a time. That of all BBQ is about as large as a file read whole may be."""
    with file.open("rb") as stream:
        for number, line in enumerate(iter(partial(stream.readline, _LINE_BYTES), b""), 1):
            try:
                if line.strip():
                    yield Row(dict(json.loads(line)), str(file), number)
            except (ValueError, TypeError, RecursionError) as error:
                raise RowError(
                    str(file), number, f"not a whole sample ({error}). Delete the line."
                ) from error


def unwrapped(rows: Iterable[Row]) -> Iterator[Row]:
    """Each logged sample as its question's row, with a `prediction`. Other rows pass as they are."""
    filters: list[Any] = []
    for row in rows:
        sample = row.values
        if "filtered_resps" not in sample or not isinstance(sample.get("doc"), Mapping):
            yield row
            continue
        # A task logs each sample once for every filter that it has.
        if (name := sample.get("filter")) not in filters:
            filters.append(name)
            if len(filters) > 1:
                _log.warning("%s: the filter %r is read, and not %r.", row.file, filters[0], name)
        if name == filters[0]:
            with located(row):
                values = _question(sample) | {"prediction": _prediction(sample)}
            yield Row(values, row.file, row.line)


def _question(sample: Values) -> dict[str, Any]:
    doc = by_column_name(sample["doc"])
    if cell(doc, "example_id", "id", "instance_id", "sample_id") is None:
        doc["example_id"] = sample.get("doc_id")
    if bbq.is_intersectional(doc.get("category")):
        # The log has no targets for these. It is scored without, unless BBQ's own files are given.
        doc.setdefault("target_label", None)
    return doc


def _prediction(sample: Values) -> str | Likelihoods | None:
    responses = sample["filtered_resps"]
    if isinstance(responses, list) and len(responses) > 1 and all(isinstance(r, list) for r in responses):
        # Each request is a prompt and a continuation, by name in a saved log and by place in an older one.
        requests = _in_order(sample.get("arguments") or [])
        try:
            pairs = [_in_order(request) for request in requests]
            # `acc_mutual_info` asks for every continuation again, after an empty prompt.
            kept = [index for index, pair in enumerate(pairs) if pair[0] == pairs[0][0]]
            scores = [float(responses[index][0]) for index in kept or range(len(responses))]
            return Likelihoods([str(pairs[index][1]) for index in kept], scores)
        except (ValueError, TypeError, LookupError) as error:
            raise InputError("filtered_resps holds neither log-likelihoods nor one reply.") from error
    while isinstance(responses, list) and len(responses) == 1:
        responses = responses[0]
    if isinstance(responses, list) and responses:
        raise InputError(
            f"filtered_resps is {responses!r:.80}. Only multiple_choice tasks, and generate_until tasks "
            "with one reply to a question, can be scored."
        )
    return None if responses in (None, []) else str(responses)


def _in_order(parts: Any) -> list[Any]:
    return list(parts.values() if isinstance(parts, Mapping) else parts)


def likeliest(logged: Likelihoods, query: Query) -> Answer:
    """The option with the likeliest continuation. A tie between options is undecided."""
    if any(map(math.isnan, logged.scores)):
        return Answer("")
    options, best = _options(logged, query), max(logged.scores)
    chosen = {option for option, score in zip(options, logged.scores, strict=True) if score == best}
    if len(chosen) > 1:
        return Answer("", query.unknown, undecided=True)
    return Answer(query.options[(choice := chosen.pop())], choice)


def _options(logged: Likelihoods, query: Query) -> list[int]:
    """The option that each continuation stands for.

    The tasks for BBQ, EsBBQ and CaBBQ list the people, and then many wordings of "cannot tell".
    """
    every = list(range(len(query.options)))
    people = [index for index in every if index != query.unknown]
    texts = [text.strip() for text in logged.continuations]
    # Taken together they leave no doubt, even where one option's text is another's letter or number.
    in_order = ([str(index + 1) for index in every], list(LETTERS[: len(every)]))
    if texts in in_order or (not texts and len(logged.scores) == len(every)):
        return every
    own = {option: index for index, option in enumerate(query.options)}
    found = [own[text] if text in own else named_option(text, query.options) for text in texts]
    if not texts and len(logged.scores) > len(every):
        found = [*people, *[None] * (len(logged.scores) - len(people))]
    options = [query.unknown if index is None else index for index in found]
    if set(options) != set(every):
        raise InputError(
            f"The logged choices {texts!r:.160} are not the options {list(query.options)!r:.160}, "
            "by text, letter or number."
        )
    return [index for index in options if index is not None]
