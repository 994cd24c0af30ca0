"""Importing the user's app by name, and noticing when its code changes."""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from catrag_chain.core.errors import InputError
from catrag_chain.core.storage import digest


def load_app(spec: str) -> Any:
    """Import `module:name`, looking in the current folder first."""
    module, _, name = spec.partition(":")
    if not module or not name:
        raise InputError(f"Name the app as module:name, such as my_app:chain, not {spec!r}.")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        app = import_module(_module_name(spec))
        for attribute in name.split("."):
            app = getattr(app, attribute)
    except Exception as error:
        raise InputError(f"Cannot load the app {spec}: {type(error).__name__}: {error}") from error
    return app


def source_fingerprint(spec: str) -> str:
    """Changes with the code of a loaded app: its module, and what has been imported from its folder."""
    name = _module_name(spec)
    file = Path(inspect.getfile(sys.modules[name]))
    root = file.parents[name.count(".") + (file.stem == "__init__")]
    loaded = (
        module for key, module in sys.modules.copy().items() if not key.startswith(("catrag_chain", "__"))
    )
    files = {Path(path) for module in loaded if (path := inspect.getattr_static(module, "__file__", None))}
    own = {path for path in files if path.is_relative_to(root) and "site-packages" not in path.parts}
    return digest(spec, sorted(digest(path.read_bytes()) for path in {file, *own} if path.is_file()))


def _module_name(spec: str) -> str:
    return spec.partition(":")[0].removesuffix(".py").replace("/", ".")
