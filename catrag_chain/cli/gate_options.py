"""The CI gate of `catrag eval` and `catrag score`."""

import argparse
from collections.abc import Mapping
from typing import Any

from catrag_chain.cli.terminal import console, printable
from catrag_chain.core.storage import write_atomically
from catrag_chain.evaluation.gate import Gate, junit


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


def gate_from(args: argparse.Namespace) -> Gate | None:
    """The gate that the user asked for, if any."""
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
