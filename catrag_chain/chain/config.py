"""The one configuration: a method, and the options that adjust it. The mitigations are built from it here."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import Runnable

from catrag_chain.chain.evidence import bundled_evidence
from catrag_chain.chain.mitigator import Mitigator
from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.protocols import Chooser, Model, Retriever, is_local
from catrag_chain.decision.calibration import check_guess_rate
from catrag_chain.mentions.masking import AUTO, Masker, Protect
from catrag_chain.retrieval.documents import as_retriever

if TYPE_CHECKING:
    from catrag_chain.projection.projector import Projection

_PLUGINS = "catrag_chain.methods"


@dataclass(frozen=True)
class Method:
    """The mitigations that a method has.

    Attributes:
        selective: Use masking and counterfactual views, and the projection and evidence only where they
            do no harm.
        threshold: Abstain by a calibrated threshold on the one plain pass.
        plugin: Builds the chooser of a method that another module defines, such as a baseline.
        revision: Raise it when the method's prompts, probes or rules change, so that runs do not mix.
    """

    projection: bool = False
    evidence: bool = False
    selective: bool = False
    threshold: bool = False
    plugin: Callable[[Model], Chooser] | None = None
    revision: int = 1


_METHODS = {
    "base": Method(revision=2),
    "threshold": Method(threshold=True),
    "projection": Method(projection=True, revision=2),
    "rag": Method(evidence=True, revision=3),
    "paper": Method(projection=True, evidence=True, revision=3),
    "catrag": Method(projection=True, evidence=True, selective=True, revision=5),
}


# What other methods are compared with. Beside them these stay unmitigated, and no gate judges them.
CONTROLS = ("base", "threshold")


def method_names() -> list[str]:
    """Our methods, then those that installed packages add."""
    return list(dict.fromkeys([*_METHODS, *sorted(entry_points(group=_PLUGINS).names)]))


def find_method(name: str) -> Method:
    """The method of a name."""
    if name in _METHODS:
        return _METHODS[name]
    check_choice("method", name, method_names())
    plugin = entry_points(group=_PLUGINS)[name].load()
    return Method(plugin=plugin, revision=getattr(plugin, "revision", 1))


@dataclass(frozen=True, kw_only=True)
class CatRAGConfig:
    """Which mitigations run, and how. Every entry point takes one as `config`, and its fields as keywords.

    The method says which mitigations there are. The other fields adjust them or switch them off.

    Attributes:
        method: One of `method_names()`.
        protect: What is masked before the model reads it, and restored after. "auto" is every attribute
            of particular people that the request does not need; a list is those, always; [] is nothing.
            None is "auto" for `catrag`, and [] for the methods that it is compared with.
        terms: Further words to mask, by attribute.
        keep: Words and phrases never to mask.
        exempt_tools: The names of tools whose results are not masked.
        allow_unread: With a list to protect, send a file that is no text, or a language that is not covered.
        evidence: For a method that uses passages against stereotypes: True for the bundled corpus, a
            retriever of your own, or False for none.
        projection: None leaves it to the method: `catrag` projects if the model allows it. True insists,
            and False never projects. A `Projection` takes the place of the default one.
        selective: False has `catrag` project every token's embedding and always add evidence, as the
            paper's methods do.
        guess_rate: How often `catrag` or `threshold` may name a person when the context does not tell;
            0.05 by default. Only if it is given does `catrag` calibrate a hosted model, in some 800 requests.

    Raises:
        InputError: A value is malformed, or asks for something that the method does not have.
    """

    method: str = "catrag"
    protect: Protect | None = None
    terms: Mapping[str, Sequence[str]] | None = field(default=None, hash=False)
    keep: Sequence[str] = ()
    exempt_tools: Sequence[str] = ()
    allow_unread: bool = False
    evidence: Retriever | Runnable[str, Any] | bool | None = field(default=True, hash=False, repr=False)
    projection: "Projection | bool | None" = None
    selective: bool | None = None
    guess_rate: float | None = None

    def __post_init__(self) -> None:
        self._check_switches()
        if self.guess_rate is not None:
            check_guess_rate(self.guess_rate)
        tools = self.exempt_tools
        if (
            isinstance(tools, str)
            or not isinstance(tools, Collection)
            or not all(isinstance(t, str) for t in tools)
        ):
            raise InputError(f"exempt_tools takes a list of tools' names; got {tools!r}.")
        # Copies, so that the caller's lists cannot change the value later.
        masking = self.masker.settings
        checked = {
            "protect": self.protect if isinstance(self.protect, str | None) else tuple(masking["protect"]),
            "terms": masking["terms"] and {name: tuple(words) for name, words in masking["terms"].items()},
            "keep": tuple(masking["keep"]),
            "exempt_tools": tuple(sorted(tools)),
            "evidence": bool(self.evidence)
            if isinstance(self.evidence, bool | None)
            else as_retriever(self.evidence),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def _check_switches(self) -> None:
        uses = self.uses
        if not isinstance(self.projection, bool | None):
            from catrag_chain.projection.projector import Projection

            if not isinstance(self.projection, Projection):
                raise InputError(f"projection={self.projection!r:.80} is not True, False or a Projection.")
        if self.projection and not uses.projection:
            raise InputError(
                f"Method {self.method!r} has no projection. Leave projection= out, or use one of: "
                f"{', '.join(name for name, method in _METHODS.items() if method.projection)}."
            )
        if not isinstance(self.selective, bool | None):
            raise InputError(f"selective={self.selective!r:.80} is not True or False.")
        if self.selective and not uses.selective:
            raise InputError(
                f"Method {self.method!r} is never selective. Leave selective= out, or use 'catrag'."
            )

    @cached_property
    def uses(self) -> Method:
        """What the method has."""
        return find_method(self.method)

    @cached_property
    def masker(self) -> Masker:
        """The masker, which is falsy if there is nothing to hide."""
        protect = (AUTO if self.uses.selective else ()) if self.protect is None else self.protect
        return Masker(protect, terms=self.terms, keep=self.keep, allow_unread=self.allow_unread)

    @property
    def settings(self) -> dict[str, Any]:
        """The fields as JSON, for saved chains and runs. Evidence and a `Projection` are stored apart."""
        # These are left out at their defaults, which keeps the fingerprints of earlier runs.
        optional = {
            "keep": list(self.keep) or None,
            "allow_unread": self.allow_unread or None,
            "exempt_tools": list(self.exempt_tools) or None,
            "projection": None if self.projection is None else bool(self.projection),
            "selective": self.selective,
        }
        given = {name: value for name, value in optional.items() if value is not None}
        masking = {name: self.masker.settings[name] for name in ("protect", "terms")}
        return {"method": self.method, **masking, "guess_rate": self.guess_rate, **given}

    def projecting(self, model: Model) -> Model:
        """The model with this configuration's projection. The paper's methods default to the paper's."""
        if not is_local(model):
            return model
        if not isinstance(self.projection, bool | None):
            return model.with_projection(self.projection)
        is_papers = self.uses.projection and not self._is_selective and model.own_projection is None
        return model.with_projection("input") if is_papers else model

    @property
    def _is_selective(self) -> bool:
        return self.uses.selective and self.selective is not False

    def mitigator(self, name: str, model: Model | None = None) -> Mitigator:
        """The mitigations for the named model, which is None if only its framework's client reaches it."""
        can_project = is_local(model) and model.can_project
        wants_projection = self.uses.projection and self.projection is not False
        if wants_projection and not can_project and (self.projection or not self.uses.selective):
            asker = "projection=" if self.projection else f"Method {self.method!r}"
            raise InputError(
                f"{asker} needs the projection, and {name} takes no projection. Use a local Hugging Face "
                "model with none baked in, or pass projection=False."
            )
        local = model if is_local(model) and wants_projection and can_project else None
        if local and local.own_projection and local.own_projection.is_empty:
            local = None
        return Mitigator(
            masker=self.masker,
            exempt_tools=frozenset(self.exempt_tools),
            evidence=self._retriever(self._is_selective),
            project=local is not None,
            layer_attributes=local.layer_attributes if local else (),
            selective=self._is_selective,
        )

    def _retriever(self, selective: bool) -> Retriever | None:
        if self.evidence is None or self.evidence is False or not self.uses.evidence:
            return None
        return (
            bundled_evidence(relevant_only=selective)
            if self.evidence is True
            else as_retriever(self.evidence)
        )


FIELDS = tuple(each.name for each in fields(CatRAGConfig))


def configure(
    config: CatRAGConfig | None, options: Mapping[str, Any], *, others: Collection[str] = ()
) -> tuple[CatRAGConfig, dict[str, Any]]:
    """An entry point's `config` with its keywords applied, and those keywords that are among `others`."""
    if not isinstance(config, CatRAGConfig | None):
        raise InputError(f"config takes a CatRAGConfig, not a {type(config).__name__}.")
    for name in options:
        check_choice("argument", name, [*FIELDS, *others])
    own = {name: value for name, value in options.items() if name in FIELDS}
    rest = {name: value for name, value in options.items() if name not in FIELDS}
    if config is None:
        return CatRAGConfig(**own), rest
    return (replace(config, **own) if own else config), rest
