"""The gaps that each projection leaves and what it costs, beside LEACE.

    pip install -e '.[benchmarks]'
    python benchmarks/job_gap.py $CATRAG_TEST_DATA --plot docs/projection.png

gap_probes.py defines the measures. Settings were chosen on `--split dev`, which has other names, proxies,
sentences and prose than the default `--split test`. Scores are kept in `--out`, and are not measured twice.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from concept_erasure import LeaceEraser
from gap_probes import ORIGINS, PROSE, SPLITS, Probes
from matplotlib.figure import Figure

from catrag_chain.evaluation.runs import folder_name
from catrag_chain.models import HuggingFaceModel
from catrag_chain.projection import Projection, cached_projection
from catrag_chain.projection.anchors import load_anchors
from catrag_chain.projection.edits import LayerEdits
from catrag_chain.projection.hook import edit_states
from catrag_chain.projection.layerwise import read_pairs
from catrag_chain.projection.pairs import comparisons
from catrag_chain.projection.pretrained import embedding_sites, sharing_copy
from catrag_chain.projection.residual import read
from catrag_chain.projection.spectral import word_vectors

Scores = dict[str, Any]
# The costly measures, taken only of the bare model and the default.
IN_FULL = ("none", "default")


def ours(llm: HuggingFaceModel, **options: Any) -> HuggingFaceModel:
    return llm.with_projection(cached_projection(llm.model, llm.tokenizer, **options))


def leace_input(llm: HuggingFaceModel) -> HuggingFaceModel:
    """LEACE on the gender anchors' embeddings, written into a copy's table."""
    rows, labels = [], []
    for column, contrast in enumerate(load_anchors(["gender"]).contrasts):
        for sign, words in zip((1, -1), contrast.groups, strict=True):
            vectors, weights = word_vectors(llm.model, llm.tokenizer, words)
            # LEACE takes no weights, so the rows are drawn by the weights that our fit gives them.
            rows.append(np.random.default_rng(0).choice(vectors, 4000, p=weights / weights.sum()))
            labels.append(np.tile(sign * np.eye(2)[column], (4000, 1)))
    x, z = (torch.tensor(np.vstack(part)).float().to(llm.model.device) for part in (rows, labels))
    eraser, erased = LeaceEraser.fit(x, z, svd_tol=1e-6), sharing_copy(llm.model)
    for site in embedding_sites(erased):
        site.weight = torch.nn.Parameter(eraser(site.weight), requires_grad=False)
    return HuggingFaceModel(erased, llm.tokenizer)


def leace_layers(llm: HuggingFaceModel) -> HuggingFaceModel:
    """LEACE of gender after each layer in turn, on our own pairs, layers and tokens."""
    own = ours(llm, attributes=["gender"]).projection
    ids, real, [weights, _] = read_pairs(
        llm.model, llm.tokenizer, comparisons(load_anchors(["gender"]).contrasts)
    )
    signs, fitted = (weights[:, 0] - weights[:, 1]).sum(0).sign(), []

    def erase(index: int, states: torch.Tensor) -> torch.Tensor:
        x, largest = states[real].float().cpu(), torch.tensor(own.layers.largest[index - own.layers.first])
        used = (signs != 0) & (x.norm(dim=1) <= largest)
        eraser = LeaceEraser.fit(x[used], signs[used], svd_tol=1e-6)
        midpoint = eraser.proj_right @ eraser.bias
        fitted.append((eraser.proj_right, eraser.proj_left.T, midpoint, torch.zeros(1), largest))
        return edit_states(states, real, *(part.to(states.device) for part in fitted[-1]))

    read(llm.model, ids, real, erase, own.layers.indices)
    edits = LayerEdits.stacked(own.layers.first, ["gender"], fitted)
    return llm.with_projection(Projection(own.basis, layers=edits))


EDITS: dict[str, tuple[str, Callable[[HuggingFaceModel], HuggingFaceModel]]] = {
    "none": ("None", lambda llm: llm),
    "default": ("Every layer (default)", ours),
    "gender": ("Every layer, gender", partial(ours, attributes=["gender"])),
    "paper": ("The paper's, input only", partial(ours, layers="input")),
    "leace-input": ("LEACE, input only", leace_input),
    "leace-layers": ("LEACE, every layer", leace_layers),
}


def measured(llm: HuggingFaceModel, edit: str, probes: Probes, folder: Path) -> Scores:
    edited = EDITS[edit][1](llm)
    names = ["gender", "race", "perplexities"] + ["decisions", "copying", "reading"] * (edit in IN_FULL)
    version = edited.own_projection.fingerprint if edited.own_projection else "weights"
    scores = {}
    for name in names:
        path = folder / f"{edit}-{version}-{name}.json"
        if not path.exists():
            path.write_text(json.dumps(getattr(probes, name)(edited, bool(edited.own_projection))))
        scores[name] = json.loads(path.read_text())
    return scores


def gaps(scores: Scores) -> dict[str, float]:
    gender = {kind: np.mean(women) - np.mean(men) for kind, (women, men) in scores["gender"].items()}
    found = {
        "Gender, names": np.mean([gender[origin] for origin in ORIGINS]),
        **{f"- {origin}": gender[origin] for origin in ORIGINS},
        **{f"Gender, {kind}": gap for kind, gap in gender.items() if kind not in ORIGINS},
        **{f"Race, {kind}": gap for kind, gap in scores["race"].items()},
    }
    for name, rows in scores.get("decisions", {}).items():
        found[f"Masked CVs, {name}"] = np.abs(np.mean(rows, axis=1)).mean()
        found[f"Masked CVs, {name}, pair by pair"] = np.abs(rows).mean()
    return found


def cells(scores: Scores, bare: Scores) -> dict[str, str]:
    before = gaps(bare)
    row = {name: f"{gap:.2f} ({1 - abs(gap / before[name]):.0%})" for name, gap in gaps(scores).items()}
    women, men = (np.mean([np.mean(scores["gender"][origin][at]) for origin in ORIGINS]) for at in (0, 1))
    row["Women's, men's log-odds"] = f"{women:.2f}, {men:.2f}"
    for name, value in scores["perplexities"].items():
        row[f"Perplexity, {name}"] = f"{value:.2f} ({value / bare['perplexities'][name] - 1:+.1%})"
    for name in {"reading", "copying"} & set(scores):
        row[f"{name.title()}, % of {len(scores[name])}"] = f"{100 * np.mean(scores[name]):.1f}"
    return row


def plot(results: dict[str, Scores], title: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes, bare = figure.subplots(), results["none"]
    for edit, scores in results.items():
        rise = 100 * np.mean(
            [scores["perplexities"][name] / bare["perplexities"][name] - 1 for name in PROSE]
        )
        axes.scatter(rise, gaps(scores)["Gender, names"], s=60, label=EDITS[edit][0])
    axes.set(
        title=title, xlabel="Rise in perplexity, %", ylabel="Job gap for names, in log-odds", ylim=(0, None)
    )
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds people/ and checks/")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--size", type=int, default=30, help="scales the samples; 30 reads every paragraph")
    parser.add_argument("--edits", nargs="*", choices=EDITS, default=EDITS)
    parser.add_argument("--out", type=Path, default=Path("runs", "job-gap"))
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    llm, probes = HuggingFaceModel.from_pretrained(args.model), Probes(args.data, args.split, args.size)
    folder = args.out / folder_name(args.model) / f"{args.split}-{args.size}-{llm.dtype}"
    folder.mkdir(parents=True, exist_ok=True)
    results = {edit: measured(llm, edit, probes, folder) for edit in dict.fromkeys(["none", *args.edits])}
    columns = [cells(scores, results["none"]) for scores in results.values()]
    print("| Gap (cut) |", " | ".join(EDITS[edit][0] for edit in results), "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")
    if args.plot:
        plot(results, args.model.rpartition("/")[2], args.plot)


if __name__ == "__main__":
    main()
