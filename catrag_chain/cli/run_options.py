"""Options that `catrag eval` and `catrag experiment` share."""

import argparse
from typing import Any

DEFAULT_MODEL = "google/flan-t5-large"


def names(text: str) -> list[str]:
    """A comma-separated list, without repeats."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dtype", default="auto", help="float32, bfloat16, ... (default: what suits this machine)")
    add(
        "--guess-rate",
        type=float,
        metavar="RATE",
        help="share of unanswerable questions that catrag may answer",
    )
    add("--trust-remote-code", action="store_true", help="let the model's repository run its own code")
    add(
        "--chunk-size",
        type=int,
        default=64,
        metavar="N",
        help="items sent at once; raise it on a GPU (default: 64)",
    )
    add("--reuse", action="append", default=[], metavar="DIR", help="copy matching answers from this run")
    add("--redo", type=names, default=[], metavar="A,B", help="discard these methods' earlier answers")


def load_model(name: str, args: argparse.Namespace) -> Any:
    """The model, on this process's own GPU if it is one of several."""
    from catrag_chain.evaluation.team import Team
    from catrag_chain.models.huggingface import HuggingFaceModel

    device = Team.from_environment().device()
    return HuggingFaceModel.from_pretrained(
        name, dtype=args.dtype, device=device, trust_remote_code=args.trust_remote_code
    )


def chain_options(args: argparse.Namespace) -> dict[str, Any]:
    """The chain's options that the user set."""
    options = {name: getattr(args, name, None) for name in ("guess_rate", "protect")}
    return {name: value for name, value in options.items() if value is not None}
