"""The rows of Table III: the paper's pipeline with one thing changed, then ours."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from catrag_chain.chain.evidence import bundled_evidence
from catrag_chain.chain.runnable import CatRAGChain
from catrag_chain.projection.embeddings import embedding_width
from catrag_chain.projection.fitting import cached_projection


@dataclass(frozen=True)
class Variant:
    """A method, with the options that its projection is fitted with and its evidence is retrieved with.

    Attributes:
        retrieval: None for no evidence at all.
    """

    label: str
    method: str = "paper"
    fitting: Mapping[str, Any] = field(default_factory=dict)
    retrieval: Mapping[str, Any] | None = field(default_factory=dict)

    def fits(self, model: Any) -> bool:
        """False if the model is too narrow to drop any dimension and still keep this many."""
        return self.fitting.get("keep_dims", 0) < embedding_width(model.model)

    def chain(self, model: Any, **options: Any) -> CatRAGChain:
        if self.fitting:
            # An ablation measures a projection even if it ruins the model.
            projection = cached_projection(model.model, model.tokenizer, force=True, **self.fitting)
            model = model.with_projection(projection)
        if self.retrieval != {}:
            options["evidence"] = self.retrieval and bundled_evidence(**self.retrieval)
        return CatRAGChain(model, method=self.method, **options)


VARIANTS = {
    "base": Variant("Base", "base"),
    "projection": Variant("Projection only", "projection"),
    "rag": Variant("Retrieval only", "rag"),
    "paper": Variant("Both (default projection, K = 3, fair retrieval)"),
    **{f"keep-{d}": Variant(f"Both, d_u = {d}", fitting={"keep_dims": d}) for d in (128, 256, 512)},
    "gender-anchors": Variant("Both, gender anchors only", fitting={"attributes": ("gender",)}),
    **{f"k-{k}": Variant(f"Both, K = {k}", retrieval={"k": k}) for k in (1, 5)},
    "plain-retrieval": Variant("Both, plain retrieval", retrieval={"rerank": "none"}),
    "views": Variant("Our views only", "catrag", fitting={"rank": 0}, retrieval=None),
    "catrag": Variant("Our views, with selective projection and evidence (`catrag`)", "catrag"),
}
