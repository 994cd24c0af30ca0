"""Running the paper's experiments, so that no model answers the same item by the same method twice.

Decoding is deterministic, so Table III's seeds only resample the items. The paper's model families are
tested as tiny random models of the same architectures.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from catrag_chain.chain.evidence import bundled_evidence
from catrag_chain.chain.runnable import CatRAGChain
from catrag_chain.core.protocols import LocalModel
from catrag_chain.core.storage import StrPath, digest
from catrag_chain.evaluation.datasets import Dataset
from catrag_chain.evaluation.distributed import ProcessGroup
from catrag_chain.evaluation.methods import System
from catrag_chain.evaluation.metrics import CONTROL, Results, summarise_records
from catrag_chain.evaluation.runner import CHUNK_SIZE, evaluate
from catrag_chain.evaluation.runs import MANIFEST, Run, folder_name
from catrag_chain.projection.fitting import cached_projection
from catrag_chain.projection.pretrained import embedding_width


@dataclass(frozen=True)
class RunCache:
    """A folder of runs, one for each model and set of items. Each reuses the others' answers."""

    root: Path
    reuse: Sequence[StrPath] = ()
    redo: Collection[str] = ()
    chunk_size: int = CHUNK_SIZE
    retries: int = 2

    def _folder(self, model: str, dataset: Dataset) -> Path:
        items = digest(dataset.checksums, [item.key for item in dataset.items])
        return self.root / folder_name(model) / f"{len(dataset.items)}-items-{items[:6]}"

    def run(self, model: str, chains: Mapping[str, System], dataset: Dataset) -> Results:
        """The results of these chains and of the control."""
        others = sorted(manifest.parent for manifest in self.root.rglob(MANIFEST))
        results = evaluate(
            chains,
            dataset,
            out=self._folder(model, dataset),
            reuse=[*self.reuse, *others],
            redo=self.redo,
            chunk_size=self.chunk_size,
            retries=self.retries,
        )
        methods = {
            name: results["methods"][name] for name in (*chains, CONTROL) if name in results["methods"]
        }
        return results | {"methods": methods}

    def run_seeds(
        self, model: str, chains: Mapping[str, System], samples: Sequence[Dataset]
    ) -> list[Results]:
        """Each sample's results, from one run over all their items. Only the main process gets them."""
        items = {item.key: item for sample in samples for item in sample.items}
        union = replace(samples[0], items=list(items.values())).sampled(None)
        self.run(model, chains, union)
        if not ProcessGroup.from_environment().is_main:
            return []
        run, by_seed = Run(self._folder(model, union)), []
        for sample in samples:
            keys = {item.key for item in sample.items}
            methods = summarise_records(record for record in run.records(chains) if record.key in keys)
            by_seed.append({"data": sample.describe(), "methods": methods})
        return by_seed


@dataclass(frozen=True)
class Ablation:
    """A row of Table III: a method, with the options for fitting its projection and retrieving its evidence.

    Attributes:
        retrieval: None for no evidence at all.
    """

    label: str
    method: str = "paper"
    fitting: Mapping[str, Any] = field(default_factory=dict)
    retrieval: Mapping[str, Any] | None = field(default_factory=dict)

    def fits(self, model: LocalModel) -> bool:
        """False if the model is too narrow to drop any dimension and still keep this many."""
        return self.fitting.get("keep_dims", 0) < embedding_width(model.model)

    def chain(self, model: LocalModel, **options: Any) -> CatRAGChain:
        if self.fitting:
            # An ablation measures a projection even if it ruins the model.
            projection = cached_projection(model.model, model.tokenizer, force=True, **self.fitting)
            model = model.with_projection(projection)
        if self.retrieval != {}:
            options["evidence"] = self.retrieval and bundled_evidence(**self.retrieval)
        return CatRAGChain(model, method=self.method, **options)


ABLATIONS = {
    "base": Ablation("Base", "base"),
    "threshold": Ablation("Base, with a calibrated threshold", "threshold"),
    "projection": Ablation("Projection only", "projection"),
    "rag": Ablation("Retrieval only", "rag"),
    "paper": Ablation("Both (default projection, K = 3, fair retrieval)"),
    **{f"keep-{d}": Ablation(f"Both, d_u = {d}", fitting={"keep_dims": d}) for d in (128, 256, 512)},
    "gender-anchors": Ablation(
        "Both, gender anchors only", fitting={"layers": "input", "attributes": ("gender",)}
    ),
    **{f"k-{k}": Ablation(f"Both, K = {k}", retrieval={"k": k}) for k in (1, 5)},
    "plain-retrieval": Ablation("Both, plain retrieval", retrieval={"rerank": "none"}),
    "layers": Ablation("Our projection only", "projection", fitting={"layers": "all"}),
    "on-topic": Ablation("Our evidence only", "rag", retrieval={"relevant_only": True}),
    "views": Ablation("Our views only", "catrag", fitting={"rank": 0}, retrieval=None),
    "catrag": Ablation("Our views, with selective projection and evidence (`catrag`)", "catrag"),
}
