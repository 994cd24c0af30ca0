"""Which mitigations a user asked for, when wrapping and on each call, and which of them ran."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from catrag_chain.chain.evidence import bundled_evidence
from catrag_chain.chain.mitigator import Mitigator, Prepared
from catrag_chain.core.errors import InputError
from catrag_chain.core.protocols import Retriever
from catrag_chain.mentions.masking import Masker
from catrag_chain.retrieval.documents import as_retriever

REPORT_KEY = "catrag"

# Each switch's field in the mitigator, and that field's value when the switch is off.
_SWITCHES = {"masking": ("masker", None), "evidence": ("evidence", None), "projection": ("project", False)}
_NO_PROJECTION = (
    "{} takes no projection: that needs a local Hugging Face model with none baked in. Leave projection= out."
)


@dataclass(frozen=True)
class Mitigations:
    """The options of `wrap`, which describes them."""

    protect: Sequence[str] = ()
    terms: Mapping[str, Sequence[str]] | None = None
    evidence: Any = True
    projection: Any = None
    selective: bool = True

    def projecting(self, model: Any) -> Any:
        """The model with the user's own projection, if they gave one."""
        if isinstance(self.projection, bool | None) or not hasattr(model, "with_projection"):
            return model
        if not hasattr(self.projection, "basis"):
            raise InputError(f"projection={self.projection!r} is not True, False or a Projection.")
        return model.with_projection(self.projection)

    def mitigator(self, name: str, *, can_project: bool) -> Mitigator:
        """The mitigator for the named model."""
        if self.projection and not can_project:
            raise InputError(_NO_PROJECTION.format(name))
        return Mitigator(
            masker=Masker(self.protect, terms=self.terms) if self.protect or self.terms else None,
            evidence=self._retriever(),
            project=can_project and self.projection is not False,
            selective=self.selective,
        )

    def _retriever(self) -> Retriever | None:
        if self.evidence is True:
            return bundled_evidence(relevant_only=self.selective)
        return None if self.evidence is None or self.evidence is False else as_retriever(self.evidence)


def switch(mitigator: Mitigator, arguments: Mapping[str, Any]) -> tuple[Mitigator, dict[str, Any]]:
    """Apply a call's `masking`, `evidence` and `projection`, and return its other arguments."""
    others = {name: value for name, value in arguments.items() if name not in _SWITCHES}
    # A provider may ignore what it does not know, and the caller would believe it had taken effect.
    for name in others:
        if get_close_matches(name, [*_SWITCHES, "protect"], cutoff=0.8):
            raise InputError(
                f"Unknown argument {name!r}. A call takes {', '.join(_SWITCHES)}; protect belongs to wrap()."
            )
    for name, (field, off) in _SWITCHES.items():
        wanted = arguments.get(name)
        if wanted is False:
            mitigator = replace(mitigator, **{field: off})  # type: ignore[arg-type]
        elif wanted is not None and (wanted is not True or getattr(mitigator, field) is off):
            raise InputError(
                f"Cannot use {name}={wanted!r}: a call can only switch off what wrap() set up, "
                "and a hosted model takes no projection."
            )
    return mitigator, others


def report(prepared: Prepared) -> dict[str, Any]:
    """What ran, as plain data for a response's metadata."""
    evidence = [{"id": p.id, "text": p.text, "metadata": dict(p.metadata)} for p in prepared.evidence]
    return {REPORT_KEY: {"applied": list(prepared.applied), "evidence": evidence}}
