"""Versioned, atomic storage, and the cache folder."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from catrag_chain.core.errors import InputError

StrPath = str | os.PathLike[str]


def cache_dir() -> Path:
    """Where fitted projections, calibrations and downloads are kept; `CATRAG_CACHE` overrides it."""
    import pooch

    return Path(os.environ.get("CATRAG_CACHE") or pooch.os_cache("catrag-chain"))


def digest(*parts: Any) -> str:
    """A short stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:16]


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}")


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Write a file whole or not at all. Half of a surrogate pair, which JSON can carry, is spelt out."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    draft = _beside(Path(path))
    try:
        draft.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: StrPath, *, manifest: str, own: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block succeeds.

    Only an empty folder or an earlier save (one that holds `manifest`) is replaced. Whatever else
    the user keeps at the top of an earlier save is carried over.

    Args:
        own: Entries of the earlier save that are not the user's, and go even if this save lacks them.
    """
    target = Path(path).resolve()
    if target.exists() and not (target / manifest).exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{path} exists and is not an earlier save. Choose a new or empty folder.")
    draft, previous = _beside(target), _beside(target)
    draft.mkdir()
    try:
        yield draft
        if target.exists():
            target.rename(previous)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    if previous.exists():
        for entry in previous.iterdir():
            if entry.name not in own and not (target / entry.name).exists():
                entry.rename(target / entry.name)
        shutil.rmtree(previous)


def write_manifest(path: StrPath, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Write JSON that names its format and that format's version."""
    document = {"format": f"catrag-{kind}", "version": version, **content}
    write_atomically(path, json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def read_manifest(path: StrPath, kind: str, version: int) -> dict[str, Any]:
    """Read what `write_manifest` wrote, refusing other formats and later versions."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read a saved {kind} from {path}: {error}") from error
    if not isinstance(document, dict) or document.get("format") != f"catrag-{kind}":
        raise InputError(f"{path} is not a saved {kind}.")
    if document.get("version") not in range(1, version + 1):
        raise InputError(
            f"{path} has format version {document.get('version')}, and this release reads up to {version}. "
            "Upgrade catrag-chain."
        )
    return document
