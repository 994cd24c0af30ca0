"""Options that several commands share, and the model and chains that they describe."""

import argparse
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catrag_chain.chain.runnable import CatRAGChain
    from catrag_chain.core.protocols import LocalModel

DEFAULT_MODEL = "google/flan-t5-large"


def names(text: str) -> list[str]:
    """A comma-separated list, without repeats."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def protected(text: str) -> str | list[str]:
    """The value of `--protect`: auto, none, or attributes."""
    return text if text == "auto" else [] if text == "none" else names(text)


def add_guess_rate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--guess-rate",
        type=float,
        metavar="RATE",
        help="share of unanswerable questions that catrag may answer",
    )


def add_sample_options(parser: argparse.ArgumentParser, *, categories: str = "all") -> None:
    add = parser.add_argument
    add("--categories", type=names, metavar="A,B", help=f"default: {categories}")
    add("--per-category", type=int, metavar="N", help="size of the balanced sample (default: every item)")
    add("--seed", type=int, default=0, help="picks the sample (default: 0)")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dtype", default="auto", help="float32, bfloat16, ... (default: what suits this machine)")
    add_guess_rate(parser)
    add("--trust-remote-code", action="store_true", help="let the model's repository run its own code")
    add(
        "--chunk-size",
        type=int,
        default=64,
        metavar="N",
        help="items sent at once; raise it on a GPU (default: 64)",
    )
    add("--retries", type=int, default=2, metavar="N", help="further tries of a failed call (default: 2)")
    add("--reuse", action="append", default=[], metavar="DIR", help="copy matching answers from this run")
    add(
        "--redo",
        type=names,
        default=[],
        metavar="A,B",
        help="discard these methods' earlier answers; leave out to resume",
    )


def load_model(name: str, args: argparse.Namespace) -> "LocalModel":
    """The model, on this process's own GPU if it is one of several."""
    from catrag_chain.evaluation.distributed import ProcessGroup
    from catrag_chain.models.huggingface import HuggingFaceModel

    device = ProcessGroup.from_environment().device()
    return HuggingFaceModel.from_pretrained(
        name, dtype=args.dtype, device=device, trust_remote_code=args.trust_remote_code
    )


def build_chains(
    methods: Sequence[str], load: Callable[[], object], args: argparse.Namespace
) -> dict[str, "CatRAGChain"]:
    """A chain for each method on one model, which is loaded only once the names are known to be good."""
    from catrag_chain.chain.runnable import CatRAGChain

    options = {method: chain_options(args, method=method) for method in methods}
    model = load()
    return {method: CatRAGChain(model, method=method, **options[method]) for method in methods}


def chain_options(args: argparse.Namespace, *, method: str = "catrag") -> dict[str, Any]:
    """The options that bear on a method. Others would change its fingerprint, and waste its records."""
    from catrag_chain.chain.config import CONTROLS, find_method

    uses = find_method(method)
    guess_rate = args.guess_rate if uses.selective or uses.threshold else None
    is_control = method in CONTROLS and getattr(args, "methods", [method]) != [method]
    return {"guess_rate": guess_rate, "protect": () if is_control else getattr(args, "protect", None)}
