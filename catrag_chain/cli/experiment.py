"""`catrag experiment`: one of the paper's tables, measured on any model."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from catrag_chain.cli.arguments import (
    DEFAULT_MODEL,
    add_run_options,
    build_chains,
    chain_options,
    load_model,
    names,
)
from catrag_chain.cli.terminal import printable
from catrag_chain.core.errors import InputError, choose
from catrag_chain.core.storage import write_atomically

if TYPE_CHECKING:
    from catrag_chain.evaluation.datasets import Dataset
    from catrag_chain.evaluation.experiments import RunCache
    from catrag_chain.evaluation.metrics import Results

_METHODS = ("base", "threshold", "ce", "self", "sp", "causal", "paper", "catrag")
_SUBSETS = ("Gender_identity", "Nationality", "Race_ethnicity", "Race_x_gender")
# Each table's default categories, and how many items of each.
_SAMPLES = {"table1": (_SUBSETS, 100), "table2": (_SUBSETS, 100), "table3": (_SUBSETS[:1], 200)}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", choices=_SAMPLES, help="1: methods; 2: methods by subset by model; 3: ablations")
    add("--model", "--models", type=names, action="extend", metavar="ID,ID", help=f"default: {DEFAULT_MODEL}")
    add("--data", default="bbq", help="a folder or a clone of BBQ (default: download it once)")
    add(
        "--categories",
        type=names,
        metavar="A,B",
        help="default: the paper's four; for table3, Gender_identity",
    )
    add("--per-category", type=int, metavar="N", help="default: 100; for table3, 200. The paper used 1000")
    add("--methods", type=names, metavar="A,B", help="run only these rows")
    add("--seed", type=int, default=0, help="picks the sample; table3 counts on from it (default: 0)")
    add("--seeds", type=int, default=3, metavar="N", help="how many samples table3 draws (default: 3)")
    add(
        "--out",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="every run in it is reused (default: runs)",
    )
    add_run_options(parser)


def run(args: argparse.Namespace) -> int:
    from catrag_chain.evaluation import paper_tables
    from catrag_chain.evaluation.datasets import load_dataset
    from catrag_chain.evaluation.distributed import ProcessGroup
    from catrag_chain.evaluation.experiments import RunCache
    from catrag_chain.evaluation.runs import folder_name

    if args.seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {args.seeds}.")
    models = args.model or [DEFAULT_MODEL]
    categories, size = _SAMPLES[args.table]
    dataset = load_dataset(args.data, categories=args.categories or categories)
    size = size if args.per_category is None else args.per_category
    runs = RunCache(
        args.out, reuse=args.reuse, redo=args.redo, chunk_size=args.chunk_size, retries=args.retries
    )
    if args.table == "table3":
        samples = [dataset.sampled(size, seed=args.seed + n) for n in range(args.seeds)]
        markdown = "\n".join(_ablate(runs, name, samples, args) for name in models)
    else:
        sample = dataset.sampled(size, seed=args.seed)
        by_model = {name: _run_methods(runs, name, sample, args) for name in models}
        if args.table == "table1":
            markdown = "\n".join(paper_tables.table_1(*found) for found in by_model.items())
        else:
            markdown = paper_tables.table_2(by_model)
    if ProcessGroup.from_environment().is_main:
        file = args.out / f"{args.table}-{folder_name('-'.join(models))}.md"
        write_atomically(file, markdown)
        print(printable(markdown))
        print(printable(f"Saved as {file}. Each run's folder in {args.out} has its report."), file=sys.stderr)
    return 0


def _run_methods(runs: "RunCache", name: str, sample: "Dataset", args: argparse.Namespace) -> "Results":
    from catrag_chain.cli.scoreboard import print_results
    from catrag_chain.evaluation.distributed import ProcessGroup

    chains = build_chains(args.methods or _METHODS, lambda: load_model(name, args), args)
    results = runs.run(name, chains, sample)
    if ProcessGroup.from_environment().is_main:
        print_results(results, by_category=False)
    return results


def _ablate(runs: "RunCache", name: str, samples: list["Dataset"], args: argparse.Namespace) -> str:
    from catrag_chain.evaluation.experiments import ABLATIONS
    from catrag_chain.evaluation.paper_tables import table_3

    wanted = {row: choose("row", row, ABLATIONS) for row in args.methods or ABLATIONS}
    model = load_model(name, args)
    chains = {
        row: ablation.chain(model, **chain_options(args, method=ablation.method))
        for row, ablation in wanted.items()
        if ablation.fits(model)
    }
    by_seed = runs.run_seeds(name, chains, samples)
    return (
        table_3(name, by_seed, {row: ablation.label for row, ablation in wanted.items()}) if by_seed else ""
    )
