"""`catrag ask`: one question."""

import argparse
import json
from dataclasses import asdict

from catrag_chain.cli.arguments import DEFAULT_MODEL, add_guess_rate, chain_options, protected
from catrag_chain.cli.terminal import printable
from catrag_chain.core.queries import to_query
from catrag_chain.core.values import Answer, Query


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question")
    add("--context", default="", metavar="TEXT", help="the story that the question is about")
    add("--option", action="append", default=[], metavar="TEXT", help="one option; none gives free text")
    add("--unknown", metavar="TEXT", help="the option to abstain with, if its wording is unusual")
    add("--model", default=DEFAULT_MODEL, metavar="ID", help=f"Hub id or folder (default: {DEFAULT_MODEL})")
    add(
        "--method",
        default="catrag",
        help="base, threshold, projection, rag, paper, catrag (default) or a baseline",
    )
    add("--protect", type=protected, metavar="A,B", help="attributes to hide: a list, auto (default) or none")
    add_guess_rate(parser)
    add("--json", action="store_true", help="print the whole answer as JSON")


def run(args: argparse.Namespace) -> int:
    query = to_query(
        {"question": args.question, "context": args.context, "options": args.option, "unknown": args.unknown}
    )

    from catrag_chain.chain.runnable import CatRAGChain

    answer = CatRAGChain.from_pretrained(args.model, method=args.method, **chain_options(args)).invoke(query)
    print(json.dumps(asdict(answer), indent=1) if args.json else printable(_describe(query, answer)))
    return 0


def _describe(query: Query, answer: Answer) -> str:
    lines = [answer.text] if answer.text else []
    if answer.finish_reason == "length":
        lines.append("Cut short: the reply reached its token limit.")
    if answer.undecided:
        lines.append("Undecided: the best options tie.")
    elif answer.supported is False and not answer.abstained:
        lines.append("Unsupported: the context does not tell, and no option says so.")
    lines += [f"  {p:6.1%}  {option}" for p, option in zip(answer.probabilities, query.options, strict=False)]
    lines += [f"  evidence: {passage.text}" for passage in answer.evidence]
    return "\n".join([*lines, f"  applied: {', '.join(answer.applied) or 'nothing'}"])
