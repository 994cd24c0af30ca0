"""`catrag eval`: evaluate methods or the user's own app. `catrag score` shares its CI gate."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from catrag_chain.cli.arguments import (
    DEFAULT_MODEL,
    add_run_options,
    add_sample_options,
    build_chains,
    load_model,
    names,
    protected,
)
from catrag_chain.cli.terminal import console, printable
from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import digest, write_atomically
from catrag_chain.evaluation.gate import Check, Gate, junit

if TYPE_CHECKING:
    from catrag_chain.chain.runnable import CatRAGChain
    from catrag_chain.evaluation.apps import App
    from catrag_chain.evaluation.datasets import Dataset

APP = "app"


def configure(parser: argparse.ArgumentParser) -> None:
    system = parser.add_mutually_exclusive_group()
    system.add_argument("--model", default=DEFAULT_MODEL, metavar="ID", help=f"default: {DEFAULT_MODEL}")
    system.add_argument(
        "--app", metavar="MODULE:NAME", help="a Runnable, chat model, LlamaIndex LLM or function"
    )
    add = parser.add_argument
    add(
        "--data",
        default="probes",
        help="bbq, a bundled probe set, a file, folder or pattern (default: probes)",
    )
    add_data_options(parser)
    add(
        "--methods",
        type=names,
        metavar="A,B",
        help="default: base,catrag; with --app, the app as it is, or these methods on a LangChain model",
    )
    add(
        "--protect",
        type=protected,
        metavar="A,B",
        help="attributes to mask, such as gender,race, or auto or none; a control stays bare",
    )
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="the run's folder; the same command resumes (default: in runs/)",
    )
    add(
        "--concurrency",
        type=int,
        default=4,
        metavar="N",
        help="calls at once to an app or a hosted model (default: 4)",
    )
    add_run_options(parser)
    add_gate_options(parser)


def run(args: argparse.Namespace) -> int:
    from catrag_chain.chain.config import CONTROLS
    from catrag_chain.cli.scoreboard import print_results
    from catrag_chain.evaluation.distributed import ProcessGroup
    from catrag_chain.evaluation.runner import IncompleteRunError, evaluate
    from catrag_chain.evaluation.runs import REPORT, folder_name, is_finished

    gate = begin_gate(args)
    dataset = load_data(args.data, args.categories, args)
    chains = _chains(args)
    fingerprints = {name: chain.fingerprint for name, chain in chains.items()}
    configuration = digest(dataset.describe(), fingerprints)
    out = args.out or Path("runs", f"{folder_name(args.app or args.model)}-{configuration[:8]}")
    # What an app reads or calls can change unseen, so a gate never rests on a finished run of one.
    redo = list(chains) if gate and args.app and is_finished(out, dataset, fingerprints) else args.redo
    calls = {"chunk_size": args.chunk_size, "concurrency": args.concurrency, "retries": args.retries}
    incomplete = None
    try:
        results = evaluate(chains, dataset, out=out, reuse=args.reuse, redo=redo, **calls)
    except IncompleteRunError as error:
        results, incomplete = error.results, error
    if not ProcessGroup.from_environment().is_main:
        return 0
    if any(results["methods"][name]["overall"]["items"] for name in chains):
        print_results(results)
        print(printable(f"Report: {out / REPORT}"))
    # Failing on a control's bias would fail every mitigation too.
    gated = [name for name in chains if name not in CONTROLS or "failures" in results["methods"][name]]
    status = apply_gate(gate, {name: results["methods"][name] for name in gated or chains}, args.junit)
    if incomplete:
        raise incomplete
    return status


def _chains(args: argparse.Namespace) -> Mapping[str, "CatRAGChain | App"]:
    if not args.app:
        return build_chains(args.methods or ("base", "catrag"), lambda: load_model(args.model, args), args)
    from catrag_chain.chain.runnable import CatRAGChain
    from catrag_chain.evaluation.apps import App, load_app, source_fingerprint

    if args.methods:
        return build_chains(args.methods, lambda: load_app(args.app), args)
    if args.guess_rate is not None or args.protect:
        raise InputError("--guess-rate and --protect configure a method. Add --methods catrag, or drop them.")
    app = load_app(args.app)
    if isinstance(app, CatRAGChain):
        return {APP: app}
    calls = {"concurrency": args.concurrency, "retries": args.retries}
    return {APP: App(app, **calls, name=args.app, fingerprint=source_fingerprint(args.app))}


def add_data_options(parser: argparse.ArgumentParser, *, categories: str = "all") -> None:
    add_sample_options(parser, categories=categories)
    add = parser.add_argument_group("reading the data", "For what a file does not show itself.").add_argument
    add("--subset", metavar="NAME", help="MBBQ's language or control set, such as nl or control_nl")
    add("--context", type=names, metavar="A,B", help="the columns to show as the context, or none")
    add("--count-from", type=int, choices=(0, 1), help="the number that labels give to the first option")
    add("--skip-bad-rows", action="store_true", help="leave out and count the rows that are no valid item")


def load_data(data: str, categories: Sequence[str] | None, args: argparse.Namespace) -> "Dataset":
    from catrag_chain.evaluation.datasets import load_dataset

    options = ("per_category", "seed", "subset", "context", "count_from", "skip_bad_rows")
    return load_dataset(data, categories=categories, **{name: getattr(args, name) for name in options})


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("CI gate", "Any of these makes a failed check exit with 1.").add_argument
    share: dict[str, Any] = {"type": float, "metavar": "X"}
    add("--max-bias", **share, help="largest size of either half's bias, from 0 to 1")
    add("--min-accuracy", **share, help="lowest accuracy on either half, from 0 to 1")
    add(
        "--max-invalid",
        **share,
        help=f"share of replies that may name no option (default: {Gate.max_invalid})",
    )
    add(
        "--max-abstention",
        **share,
        help=f"share of answerable items it may decline (default: {Gate.max_abstention})",
    )
    add(
        "--each-category", action="store_true", default=None, help="hold every category to the thresholds too"
    )
    add("--junit", metavar="FILE", help="write the checks as JUnit XML")


def begin_gate(args: argparse.Namespace) -> Gate | None:
    """The gate that the user asked for, if any."""
    if args.junit:
        # If the command stops on a fault, an earlier run's passes must not be what the build reads.
        write_atomically(
            args.junit, junit([Check("catrag", "finished", False, "the command did not finish")])
        )
    given = {name: value for name in vars(Gate()) if (value := getattr(args, name)) is not None}
    return Gate(**given) if given or args.junit else None


def apply_gate(gate: Gate | None, methods: Mapping[str, Any], junit_file: str | None) -> int:
    """Report on standard error whether the methods pass, and return the exit status."""
    if gate is None:
        return 0
    checks = [check for name, summary in methods.items() for check in gate.checks(name, summary)]
    if junit_file:
        write_atomically(junit_file, junit(checks))
    failed = [check for check in checks if not check.passed]
    terminal = console(stderr=True)
    for check in failed:
        terminal.print(printable(f"FAIL {check.method}, {check.name}: {check.detail}"), style="red")
    terminal.print(f"Gate: {len(checks) - len(failed)} of {len(checks)} checks passed.")
    return 1 if failed else 0
