"""A chain as a folder of JSON and safetensors. It holds no weights, no pickle and no secret."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from catrag_chain.chain.config import configure
from catrag_chain.core.errors import InputError
from catrag_chain.core.protocols import Chooser, Model, Retriever, is_local
from catrag_chain.core.storage import StrPath, read_manifest, replacing_folder, write_manifest
from catrag_chain.decision.calibrating import CalibratedChooser
from catrag_chain.decision.calibration import Calibration
from catrag_chain.models.adapt import as_model, load_model
from catrag_chain.retrieval.persistence import is_saved
from catrag_chain.retrieval.retriever import FairRetriever

# Version 2 adds protect="auto", keep and allow_unread to the settings, and where they were given
# exempt_tools, projection and selective. Version 1 always lists `protect`.
_FORMAT = "chain", 2
_MANIFEST, _PROJECTION, _CALIBRATION = "chain.json", "projection.safetensors", "calibration.json"
_SAVED, _LIVE = "saved", "live"


def write(
    path: StrPath,
    *,
    model: Model,
    settings: Mapping[str, Any],
    projects: bool,
    chooser: Chooser,
    retriever: Retriever | None,
    evidence: object,
) -> None:
    """Save a chain's parts, fitting and calibrating first if that has not happened yet."""
    # Documents that this chain no longer has must not outlive an earlier save.
    retrievers = [name for name in ("retriever", "evidence") if is_saved(Path(path, name))]
    with replacing_folder(path, manifest=_MANIFEST, own=[_PROJECTION, _CALIBRATION, *retrievers]) as folder:
        calibration = chooser.calibrate() if isinstance(chooser, CalibratedChooser) else None
        if calibration:
            calibration.save(folder / _CALIBRATION)
        if projects and is_local(model):
            model.projection.save(folder / _PROJECTION)
        content = {
            "model": _describe(model),
            "settings": settings,
            "projection": projects,
            "calibration": calibration is not None,
            "retriever": _write_retriever(retriever, folder / "retriever"),
            "evidence": _write_retriever(evidence, folder / "evidence"),
        }
        write_manifest(folder / _MANIFEST, *_FORMAT, content)


def read(
    path: StrPath, *, llm: Any, retriever: Any, evidence: Any
) -> tuple[dict[str, Any], Calibration | None]:
    """A saved chain's arguments and its calibration. The model is its own, or `llm` if that is the same."""
    folder = Path(path)
    saved = read_manifest(folder / _MANIFEST, *_FORMAT)
    try:
        model = _model(saved["model"], llm)
        if saved["projection"] and is_local(model):
            from catrag_chain.projection.projector import Projection

            model = model.with_projection(Projection.load(folder / _PROJECTION))
        retriever = _read_retriever(saved["retriever"], folder / "retriever", retriever)
        evidence = _read_retriever(saved["evidence"], folder / "evidence", evidence)
        config, others = configure(None, {**saved["settings"], "evidence": evidence}, others=["max_tokens"])
        arguments = {"llm": model, "config": config, "retriever": retriever, **others}
        return arguments, Calibration.load(folder / _CALIBRATION) if saved["calibration"] else None
    except KeyError as error:
        raise InputError(f"The chain saved in {folder} is damaged: it has no {error}.") from error


def _describe(model: Model) -> dict[str, Any]:
    if not is_local(model):
        return {"name": model.name, "weights": None}
    from catrag_chain.projection.pretrained import model_fingerprint

    weights = model_fingerprint(model.model)
    return {"name": model.name, "weights": weights, "revision": model.revision, "dtype": model.dtype}


def _model(saved: dict[str, Any], llm: Any) -> Model:
    if llm is None and saved["weights"] is None:
        raise InputError(f"This chain ran on the hosted model {saved['name']}. Pass it again as llm=.")
    if llm is None:
        llm = load_model(saved["name"], revision=saved["revision"], dtype=saved["dtype"])
    model = as_model(llm)
    identity = "weights" if saved["weights"] else "name"
    # Older saves name a client inside `with_retry` by that wrapper's class.
    if saved[identity] not in (_describe(model)[identity], type(llm).__name__):
        hint = " Its weights differ: pass one that had an adapter as llm=." * (model.name == saved["name"])
        raise InputError(
            f"This chain was saved for {saved['name']}, and {model.name} is not that model.{hint}"
        )
    return model


def _write_retriever(retriever: object, folder: Path) -> str | bool | None:
    if retriever is None or isinstance(retriever, bool):
        return retriever
    if not isinstance(retriever, FairRetriever) or retriever.fingerprint is None:
        return _LIVE
    retriever.save(folder)
    return _SAVED


def _read_retriever(kind: str | bool | None, folder: Path, given: Any) -> Any:
    if given is not None:
        return given
    if kind == _LIVE:
        raise InputError(f"This chain's {folder.name} was a live store. Pass it again as {folder.name}=.")
    return FairRetriever.load(folder) if kind == _SAVED else kind
