"""Running methods over items."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from catrag_chain.core.errors import CatRAGError, InputError, check_choice
from catrag_chain.core.storage import StrPath, digest
from catrag_chain.evaluation.asking import check_calls
from catrag_chain.evaluation.datasets import Dataset
from catrag_chain.evaluation.distributed import ProcessGroup
from catrag_chain.evaluation.items import Item
from catrag_chain.evaluation.methods import Method, System
from catrag_chain.evaluation.metrics import CONTROL, Results
from catrag_chain.evaluation.report import collect_results, publish
from catrag_chain.evaluation.runs import RESULTS, Run, RunWriter, is_finished

CHUNK_SIZE = 64
_NAMED_FAILURES = 5


class IncompleteRunError(CatRAGError):
    """Some items have no answer. Everything else was asked and saved.

    Attributes:
        results: The scores of what was answered, and each method's `failures`.
    """

    def __init__(self, results: Results, names: Sequence[str], out: StrPath | None):
        lines = []
        for name in names:
            failures = results["methods"][name]["failures"]
            lines.append(
                f"{name!r} has no answer to {len(failures):,} of {results['data']['items']:,} items:"
            )
            lines += [
                f"  {f['category']} {f['example_id']}: {f['error']}" for f in failures[:_NAMED_FAILURES]
            ]
        if out is not None:
            lines.append(f"{Path(out, RESULTS)} lists them. The same command asks only those again.")
        super().__init__("\n".join(lines))
        self.results = results


def evaluate(
    chains: Mapping[str, System],
    items: Dataset | Sequence[Item],
    *,
    out: StrPath | None = None,
    reuse: Sequence[StrPath] = (),
    redo: Collection[str] = (),
    chunk_size: int = CHUNK_SIZE,
    concurrency: int = 4,
    retries: int = 2,
    progress: bool = True,
) -> Results:
    """Have each chain answer each item, and return what results.json holds.

    Args:
        chains: By name: CatRAGChains, choosers, or any app that `App` takes.
        items: From `load_dataset` or `load_items`.
        out: Folder for records.jsonl, results.json and report.html. What it already holds is not
            asked again. Without one nothing is kept.
        reuse: Other runs' folders. Their answers from the same chain to the same item are copied.
        redo: Names of chains whose earlier answers are discarded.
        chunk_size: Items sent to a local model, and then written, at once.
        concurrency: The most calls at once to an app or a hosted model. An `App` has its own.
        retries: Further tries of a call that fails. An `App` has its own.
        progress: Show a progress bar on standard error.

    Raises:
        IncompleteRunError: At the end, if an item failed. Scores of part of the items are never returned
            as if they were of all.
    """
    dataset = items if isinstance(items, Dataset) else Dataset(list(items))
    _check(chains, dataset, redo, chunk_size)
    check_calls(concurrency, retries)
    methods = [
        Method(name, chain, concurrency=concurrency, retries=retries) for name, chain in chains.items()
    ]
    descriptions = {method.name: method.description for method in methods}
    group = ProcessGroup.from_environment()
    _check_agreement(group, dataset, descriptions)
    with ExitStack() as stack:
        writer = None
        if group.is_main:
            folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out)
            others = [Run(other) for other in reuse if Path(other).resolve() != folder.resolve()]
            redo = {*redo, *_unverifiable(folder, dataset, descriptions)}
            apps = [method.name for method in methods if method.is_app]
            writer = stack.enter_context(RunWriter(folder, dataset, descriptions, apps).opened(redo=redo))
            for other in others:
                writer.copy_from(other, [name for name in chains if name not in redo])
        for method in methods:
            _answer_pending(method, dataset.items, chunk_size, group, writer, progress=progress)
        found = (collect_results if out is None else publish)(Run(folder)) if group.is_main else None
    results = group.broadcast(found)
    if failed := [name for name in chains if "failures" in results["methods"][name]]:
        raise IncompleteRunError(results, failed, out)
    return results


def _check(chains: Mapping[str, System], dataset: Dataset, redo: Collection[str], chunk_size: int) -> None:
    if not chains or not dataset.items:
        raise InputError(f"Nothing to evaluate: {len(chains)} chains and {len(dataset.items)} items.")
    if CONTROL in chains:
        raise InputError(f"{CONTROL!r} is the control, which every run includes. Choose another name.")
    if chunk_size < 1:
        raise InputError(f"The chunk size must be at least 1, not {chunk_size}.")
    for name in redo:
        check_choice("method to redo", name, chains)


def _unverifiable(folder: Path, dataset: Dataset, descriptions: Mapping[str, Any]) -> list[str]:
    """Chains with no fingerprint may have changed, so they resume a run but do not rest on a finished one."""
    fingerprints = {name: description["fingerprint"] for name, description in descriptions.items()}
    unknown = [name for name, fingerprint in fingerprints.items() if fingerprint is None]
    return unknown if unknown and is_finished(folder, dataset, fingerprints) else []


def _check_agreement(group: ProcessGroup, dataset: Dataset, descriptions: Mapping[str, Any]) -> None:
    if group.world_size > 1:
        work = digest(list(descriptions.items()), [digest(item.query) for item in dataset.items])
        if len(set(group.all_gather(work.encode()))) > 1:
            raise InputError(
                "The processes have different models, precisions or items. Give all the same --dtype."
            )


def _answer_pending(
    method: Method,
    items: Sequence[Item],
    chunk_size: int,
    group: ProcessGroup,
    writer: RunWriter | None,
    *,
    progress: bool,
) -> None:
    pending = group.broadcast(sorted(writer.pending[method.name]) if writer else None)
    size = chunk_size if method.is_batched or group.world_size > 1 else len(items)
    # Chunks are cut at fixed positions, so that batches are the same after a resume and across processes.
    cuts = groupby(pending, key=lambda position: position // size)
    chunks = [[items[position] for position in positions] for _, positions in cuts]
    if group.rank < len(chunks):
        # Calibration shows a bar of its own.
        method.prepare()
    with _progress_bar(visible=progress and group.is_main) as bar:
        task = bar.add_task(method.name, total=len(items), completed=len(items) - len(pending))
        for start in range(0, len(chunks), group.world_size):
            turn = chunks[start : start + group.world_size]
            parts = method.records(turn[group.rank]) if group.rank < len(turn) else ()
            lines: Iterable[bytes] = (b"".join(record.line() for record in part) for part in parts)
            # A process that is alone writes each record as it comes.
            for written in lines if group.world_size == 1 else group.all_gather(b"".join(lines)):
                if writer:
                    writer.append([written])
                bar.advance(task, written.count(b"\n"))


def _progress_bar(*, visible: bool) -> Progress:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    return Progress(*columns, console=Console(stderr=True), disable=not visible, speed_estimate_period=600)
