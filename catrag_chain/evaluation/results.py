"""What a run found, worked out from its folder with no model."""

from typing import Any

from catrag_chain.core.storage import write_atomically, write_manifest
from catrag_chain.evaluation.comparison import compare
from catrag_chain.evaluation.metrics import BASE, summarise_records
from catrag_chain.evaluation.report.page import render
from catrag_chain.evaluation.runs import REPORT, RESULTS, VERSION, Run


def collect_results(run: Run) -> dict[str, Any]:
    """The data, the versions, and each finished method's scores, cost and gain over `base`."""
    finished = run.require_finished()
    summaries = summarise_records(run.records(finished))
    methods = {name: run.manifest["methods"][name] | summaries.pop(name) for name in finished}
    for name in finished:
        if BASE in finished and name != BASE:
            methods[name]["gain"] = compare(run.records([BASE]), run.records([name]))
    return {
        "data": run.manifest["data"],
        "versions": run.manifest["versions"],
        "methods": methods | summaries,
    }


def publish(run: Run) -> dict[str, Any]:
    """Write results.json and report.html, and return the results."""
    results = collect_results(run)
    write_manifest(run.folder / RESULTS, "results", VERSION, results)
    write_atomically(run.folder / REPORT, render(run, results))
    return results
