"""Keeps known secrets out of logs, history and requests."""

import json
from collections.abc import Callable
from typing import Any

from core.base.text import encodable

MASK = "[secret]"
# Shorter values are placeholders such as "none" or "ollama"; masking them would garble plain text.
MIN_LENGTH = 8
_PLACEHOLDERS = {"lm-studio", "lmstudio", "not-needed", "anything", "password", "llama.cpp"}

_secrets: tuple[str, ...] = ()


def add_secret(value: str) -> None:
    """Mask `value` from now on, everywhere in this process."""
    global _secrets
    if len(value) >= MIN_LENGTH and value.lower() not in _PLACEHOLDERS and value not in _secrets:
        spellings = {*_secrets, value, json.dumps(value)[1:-1]}
        _secrets = tuple(sorted(spellings, key=len, reverse=True))


def secrets_known() -> int:
    """It only grows, and what was redacted before it did may need redacting again."""
    return len(_secrets)


def redact(text: str) -> str:
    """`text` as it may be stored, shown or sent."""
    for secret in _secrets:
        text = text.replace(secret, MASK)
    return encodable(text)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON-like data with `change` applied to every string in it."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_strings(k, change): map_strings(v, change) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return value
