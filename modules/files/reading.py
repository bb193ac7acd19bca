"""Listing, reading and searching."""

import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from core import UserError
from core.base.disk import read_text
from core.base.errors import suggest
from core.base.reach import Reach, real
from core.base.redaction import redact
from core.base.text import clip, count
from core.data.attachments import pdf_text

MAX_BYTES = 20_000_000
PAGE_CHARS = 40_000
MAX_LISTED = 500
MAX_HITS = 100
SEARCH_SECONDS = 20
_NOT_SEARCHED = {".git", ".venv", "node_modules", "__pycache__"}


def existing(reach: Reach, typed: str, *, write: bool = False) -> Path:
    path = reach.find(typed, write=write)
    if not path.exists():
        is_open = path.parent.is_dir() and reach.access(path.parent) != "none"
        hint = suggest(path.name, os.listdir(path.parent)[:2000]) if is_open else ""
        raise UserError(f"There is no file or folder {clip(typed, 200)}.{hint}")
    return path


def listing(reach: Reach, folder: Path) -> str:
    if not folder.is_dir():
        raise UserError(f"{reach.name(folder)} is not a folder.")
    entries = (path for path in sorted(folder.iterdir()) if reach.access(real(path)) != "none")
    lines = [_entry(path) for path in islice(entries, MAX_LISTED)] or ["The folder is empty."]
    if next(entries, None):
        lines.append(f"[Only the first {MAX_LISTED}. files_search finds the others by name.]")
    if folder == reach.workspace:
        lines += [
            f"Also open to {access}: {path}"
            for path in reach.rules
            if path != folder and (access := reach.access(path)) != "none"
        ]
    return "\n".join(lines)


def _entry(path: Path) -> str:
    if path.is_file():
        return f"{path.name} ({count(path.stat().st_size, 'byte')})"
    return f"{path.name}/" if path.is_dir() else path.name


def check_readable(path: Path) -> None:
    if not path.is_file():  # a pipe would never end
        raise UserError(f"{path.name} is not a plain file.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path.name} is larger than the limit of 20 MB.")


def _text(path: Path) -> str:
    check_readable(path)
    text = read_text(path)
    if "\0" in text:
        raise UserError(f"{path.name} is not a text file.")
    return redact(text)  # before any cut, which could leave half a secret unrecognised


def page(path: Path, line: int) -> str:
    """Whole lines from `line` on. The core pages this further where the context is small."""
    check_readable(path)
    is_pdf = path.suffix.lower() == ".pdf"
    text = pdf_text(path.name, path.read_bytes()) if is_pdf else _text(path)
    if not text:
        return "The file is empty."
    total = text.count("\n") + (not text.endswith("\n"))
    if (line := max(line, 1)) > total:
        raise UserError(f"{path.name} has only {count(total, 'line')}.")
    rest = text.split("\n", line - 1)[-1]
    end = rest.find("\n", PAGE_CHARS) + 1
    if end in (0, len(rest)):
        return rest
    following = line + rest.count("\n", 0, end)
    return f"{rest[:end]}[There are {total} lines. To go on, read with line={following}.]"


def search(reach: Reach, start: Path, text: str) -> str:
    if not text.strip():
        raise UserError("Say which text to look for.")
    hits: list[str] = []
    deadline = time.monotonic() + SEARCH_SECONDS
    for path in _files(reach, start):
        hits += islice(_hits(path, reach.name(path), text.lower()), MAX_HITS + 1)
        if len(hits) > MAX_HITS or time.monotonic() > deadline:
            note = "[The search stopped here. A narrower text or folder finds the rest.]"
            return "\n".join([*hits[:MAX_HITS], note])
    return "\n".join(hits) or "Nothing matches."


def _files(reach: Reach, start: Path) -> Iterator[Path]:
    if start.is_file():
        yield start
    for parent, folders, names in os.walk(start):
        folders[:] = sorted(
            name
            for name in folders
            if name not in _NOT_SEARCHED and reach.access(Path(parent, name)) != "none"
        )
        for path in (Path(parent, name) for name in sorted(names)):
            if reach.access(real(path)) != "none":
                yield path


def _hits(path: Path, name: str, wanted: str) -> Iterator[str]:
    if wanted in path.name.lower() or fnmatchcase(path.name.lower(), wanted):
        yield name
    try:
        lines = _text(path).split("\n")
    except (UserError, OSError):
        return  # not text, so only its name can match
    for number, line in enumerate(lines, 1):
        if (column := line.lower().find(wanted)) >= 0:
            yield f"{name}:{number}: {clip(line[max(column - 80, 0) :], 200)}"
