"""Markdown files that open with a few YAML fields between two `---` lines."""

import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from core.base.disk import read_text
from core.base.errors import UserError
from core.base.text import clip

MAX_BYTES = 1_000_000
MAX_HEADER_CHARS = 20_000

_FENCE = re.compile(r"^---[ \t]*$", re.M)
_PLAIN_VALUE = re.compile(
    r"^([\w-]+):[ \t]*(?![\"'|>\s]|\[[^\[\]\n]*\]$)(.+(?:\n[ \t]+\S.*)*)", re.M
)


def read(path: Path) -> tuple[dict[str, Any], str]:
    """The fields, with their names in lower case and every value as text, and then the body."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path.name} is larger than the limit of 1 MB.")
    text = read_text(path).strip()
    if not _FENCE.match(text):
        return {}, text
    _, header, *body = _FENCE.split(text, maxsplit=2)
    if not body or len(header) > MAX_HEADER_CHARS:
        raise UserError(f"The fields at the top of {path.name} need a closing `---` line.")
    header = header.replace("\xa0", " ")  # as pasted from a web page
    try:
        fields = _load(header)
    except UserError:
        # People write `description: Use when: ...`, which YAML refuses without quotes.
        fields = _load(_PLAIN_VALUE.sub(_quoted, header))
    return {str(name).lower(): value for name, value in fields.items()}, body[0].strip()


def text_of(value: Any) -> str:
    """A field on one line. A list is joined with commas."""
    items = value if isinstance(value, list) else [value]
    return " ".join(", ".join(item for item in items if isinstance(item, str)).split())


def _quoted(field: re.Match[str]) -> str:
    return f"{field[1]}: {json.dumps(' '.join(field[2].split()), ensure_ascii=False)}"


def _load(header: str) -> dict[str, Any]:
    try:
        fields = YAML(typ="base", pure=True).load(header) or {}
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise UserError(f"Its fields are not valid YAML: {clip(str(error), 160)}") from None
    if not isinstance(fields, dict):
        raise UserError("Its fields should be `name: value` lines.")
    return fields
