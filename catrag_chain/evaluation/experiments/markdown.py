"""Our results as Markdown tables, with the paper's figures beside them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from catrag_chain.evaluation.experiments import published
from catrag_chain.evaluation.tables import (
    ACCURACY,
    COLUMNS,
    COST_HEADINGS,
    HALF_ACCURACIES,
    MISSING,
    PAPER_BIAS,
    Column,
    cost,
)

Results = Mapping[str, Any]

_THEIRS = "Theirs, on {}: accuracy / bias"
_NOTE = (
    'Accuracy is in percent. The paper\'s bias is (congruent - incongruent) / total. Columns marked "Theirs" '
    "are the CatRAG paper's own figures, on other models and samples; its CatRAG is our `paper`."
)


def table_1(model: str, results: Results) -> str:
    """Each method's macro average over the subsets, its gain over `base`, and its cost."""
    headings = [column.heading for column in COLUMNS]
    rows = [
        [
            f"`{name}`",
            ACCURACY.text(method["macro"]),
            ACCURACY.text(method["gain"]["macro"], signed=True) if "gain" in method else "",
            *(column.text(method["macro"]) for column in COLUMNS[1:]),
            *cost(method),
            _theirs(published.TABLE_1.get(name)),
        ]
        for name, method in results["methods"].items()
    ]
    theirs = _THEIRS.format(published.MODELS[0])
    table = _table(["Method", headings[0], "Gain over base", *headings[1:], *COST_HEADINGS, theirs], rows)
    caption = f"{model}, {_sample(results)}. Macro averages over the subsets, with 95% intervals by template."
    return _section("Table I", caption, table)


def table_2(by_model: Mapping[str, Results]) -> str:
    """Methods by subset by model, then what each costs."""
    first = next(iter(by_model.values()))
    names = [
        name for name in first["methods"] if all(name in found["methods"] for found in by_model.values())
    ]
    parts = ("accuracy (ambiguous / disambiguated)", "gain", "paper's bias")
    headings = ["Subset", "Method", *(f"{model}: {part}" for model in by_model for part in parts)]
    rows = []
    for subset in (*first["data"]["categories"], None):
        for name in names:
            ours = [
                cell for found in by_model.values() for cell in _subset_cells(found["methods"][name], subset)
            ]
            theirs = published.TABLE_2.get(subset or "", {}).get(name, [None] * len(published.MODELS))
            rows.append([subset or "Macro average", f"`{name}`", *ours, *map(_theirs, theirs)])
    costs = _table(
        ["Method", *(f"{model}: {heading.lower()}" for model in by_model for heading in COST_HEADINGS)],
        (
            [f"`{n}`", *(cell for found in by_model.values() for cell in cost(found["methods"][n]))]
            for n in names
        ),
    )
    table = _table([*headings, *map(_THEIRS.format, published.MODELS)], rows, labels=2)
    return _section("Table II", f"{_sample(first)}. The gain is over `base`.", f"{table}\n\n{costs}")


def table_3(model: str, by_seed: Sequence[Results], labels: Mapping[str, str]) -> str:
    """Each variant's mean over the seeds, with a 95% Student interval."""
    rows = []
    too_wide = [label for name, label in labels.items() if name not in by_seed[0]["methods"]]
    for name, label in labels.items():
        if label in too_wide:
            continue
        methods = [results["methods"][name] for results in by_seed]
        per_item = {key: np.mean([m["per_item"][key] for m in methods]) for key in methods[0]["per_item"]}
        scores = [_over_seeds(column, [method["overall"] for method in methods]) for column in COLUMNS]
        rows.append([label, *scores, *cost({"per_item": per_item}), _theirs(published.TABLE_3.get(name))])
    headings = [*(column.heading for column in COLUMNS), *COST_HEADINGS, _THEIRS.format(published.MODELS[0])]
    seeds = ", ".join(str(results["data"]["seed"]) for results in by_seed)
    caption = (
        f"{model}, {_sample(by_seed[0])}. Mean ± 95% interval over seeds {seeds}, which resample the items."
    )
    if too_wide:
        caption += f" Left out, since the model has no more dimensions than that: {'; '.join(too_wide)}."
    return _section("Table III", caption, _table(["Variant", *headings], rows))


def _subset_cells(method: Mapping[str, Any], subset: str | None) -> list[str]:
    def part(summary: Mapping[str, Any]) -> Mapping[str, Any]:
        return summary["categories"][subset] if subset else summary["macro"]

    halves = " / ".join(column.value(part(method)) for column in HALF_ACCURACIES)
    gain = ACCURACY.value(part(method["gain"]), signed=True) if "gain" in method else ""
    return [f"{ACCURACY.value(part(method))} ({halves})", gain, PAPER_BIAS.value(part(method))]


def _over_seeds(column: Column, summaries: Sequence[Mapping[str, Any]]) -> str:
    values = [value for summary in summaries if (value := column.of(summary)[0]) is not None]
    if len(values) < 2:
        return column.number(values[0]) if values else MISSING
    margin = stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{column.number(float(np.mean(values)))} ± {column.margin(margin)}"


def _theirs(figures: tuple[float, float] | None) -> str:
    return f"{figures[0]:.1f} / {figures[1]:.2f}" if figures else ""


def _sample(results: Results) -> str:
    return f"{results['data']['items']:,} items from {', '.join(results['data']['categories'])}"


def _section(title: str, caption: str, table: str) -> str:
    return f"## {title}\n\n{caption}\n\n{table}\n\n{_NOTE}\n"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, labels: int = 1) -> str:
    rule = ["---"] * labels + ["---:"] * (len(headings) - labels)
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headings, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)
