"""Importing a lot of code quickly."""

import gc
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


@contextmanager
def no_collection() -> Iterator[None]:
    """Imports make many objects and no garbage, so looking for some only slows them down."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def import_large(name: str) -> ModuleType:
    with no_collection():
        return importlib.import_module(name)
