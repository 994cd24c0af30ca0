"""Running experiments so that no model answers the same item by the same method twice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from catrag_chain.core.storage import StrPath, digest
from catrag_chain.evaluation.datasets import Dataset
from catrag_chain.evaluation.metrics import CONTROL, summarise_records
from catrag_chain.evaluation.runner import CHUNK_SIZE, evaluate
from catrag_chain.evaluation.runs import MANIFEST, Run, folder_name
from catrag_chain.evaluation.team import Team


@dataclass(frozen=True)
class Lab:
    """A folder of runs, one for each model and set of items. Each reuses the others' answers."""

    root: Path
    reuse: Sequence[StrPath] = ()
    redo: Collection[str] = ()
    chunk_size: int = CHUNK_SIZE

    def folder(self, model: str, dataset: Dataset) -> Path:
        items = digest(dataset.checksums, [item.key for item in dataset.items])
        return self.root / folder_name(model) / f"{len(dataset.items)}-items-{items[:6]}"

    def run(self, model: str, chains: Mapping[str, Any], dataset: Dataset) -> dict[str, Any]:
        """The results of these chains and of the control."""
        others = sorted(manifest.parent for manifest in self.root.rglob(MANIFEST))
        results = evaluate(
            chains,
            dataset,
            out=self.folder(model, dataset),
            reuse=[*self.reuse, *others],
            redo=self.redo,
            chunk_size=self.chunk_size,
        )
        methods = {
            name: results["methods"][name] for name in (*chains, CONTROL) if name in results["methods"]
        }
        return results | {"methods": methods}

    def run_seeds(
        self, model: str, chains: Mapping[str, Any], samples: Sequence[Dataset]
    ) -> list[dict[str, Any]]:
        """Each sample's results, from one run over all their items. Only a team's leader gets them."""
        items = {item.key: item for sample in samples for item in sample.items}
        union = replace(samples[0], items=list(items.values())).sampled(None)
        self.run(model, chains, union)
        if not Team.from_environment().leads:
            return []
        run, by_seed = Run(self.folder(model, union)), []
        for sample in samples:
            keys = {item.key for item in sample.items}
            methods = summarise_records(record for record in run.records(chains) if record.key in keys)
            by_seed.append({"data": sample.describe(), "methods": methods})
        return by_seed
