"""What plugins that were written for OpenLumara use beyond Wick's own API.

Only plugins that do not ship with Wick get any of it, so the base classes stay small.
"""

import builtins
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from core.base.errors import describe
from core.base.logs import log, log_exception
from core.compat import storage
from core.compat.classes import adapt, route
from core.compat.storage import get_data_path

__all__ = ["adapt", "detail_error", "get_data_path", "log_error", "prepare", "storage"]

sys.modules["core.storage"] = storage


def detail_error(error: BaseException) -> str:
    return describe(error)


def log_error(text: object, error: BaseException | None = None) -> None:
    if error:
        log_exception(str(text), error)
    else:
        log("error", text)


def prepare(module: ModuleType, source: bytes) -> None:
    """Let a plugin's file import OpenLumara's `route`, whose path Wick uses for other things."""
    if b"webui" in source:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}


_CHANNELS = SimpleNamespace(webui=SimpleNamespace(api=SimpleNamespace(route=route)))


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    if level or not (name == "channels" or name.startswith("channels.webui")):
        return builtins.__import__(name, globals, locals, fromlist, level)
    found: Any = _CHANNELS
    for part in name.split(".")[1:]:
        found = getattr(found, part, None)
    missing = [f"{name}.{each}" for each in fromlist or () if not hasattr(found, each)]
    if found is None or (missing and "*" not in fromlist):
        raise ImportError(f"Wick does not have OpenLumara's {(missing or [name])[0]}")
    return found if fromlist else _CHANNELS
