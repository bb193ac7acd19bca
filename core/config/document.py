"""`config.yaml` as a document: edited in place, so comments and unknown keys survive."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq, merge_attrib
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from core.base.disk import read_text, write_atomic
from core.base.errors import UserError
from core.config.settings import Spelt
from core.config.spelling import yaml

Key = tuple[str, ...]

MAX_BYTES = 1_000_000
MAX_VALUES = 50_000  # aliases can make a small file expand without end

_HEAD = re.compile(r"(?:[ \t]*(?:[#%].*)?\n)*---[ \t]*(?:#.*)?\n")
_BARE_REFERENCE = re.compile(r"""(?<!["'])\$\{\w+(?::-[^}]*)?\}(?!["'])""")
_QUOTE_IT = 'Inside {...} or [...], put a reference in quotes: "${NAME}".'


def parse_value(text: str) -> Any:
    """A list or mapping that was typed on one line."""
    try:
        return _plain(yaml().load(text))
    except (YAMLError, ValueError, RecursionError):
        advice = _QUOTE_IT if _BARE_REFERENCE.search(text) else "Write [a, b] or {name: value}."
        raise UserError(f"is not a valid list or mapping. {advice}") from None


def stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp = stamp(path)
        self._head = ""  # the lines that parsing drops: all up to `---`, or nothing but comments
        self._body = ""  # what follows a `---`
        self._root = self._load() if self.stamp else CommentedMap()
        try:
            self.data: dict[str, Any] = _plain(self._root)
        except UserError as error:
            raise UserError(f"{path} {error}") from None

    def _load(self) -> CommentedMap:
        if self.stamp and self.stamp[1] > MAX_BYTES:
            raise UserError(f"{self.path} is larger than the limit of 1 MB.")
        try:
            text = read_text(self.path)
        except OSError as error:
            raise UserError(f"{self.path} cannot be read: {error.strerror}.") from None
        try:
            root = yaml().load(text)
        except (YAMLError, ValueError, RecursionError) as error:
            raise UserError(self._explain(error, text)) from None
        if root is None:
            self._head = "".join(
                f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#")
            )
            return CommentedMap()
        if not isinstance(root, CommentedMap):
            raise UserError(f"{self.path}, line 1: expected `name: value` lines.")
        if head := _HEAD.match(text):
            self._head, self._body = head[0], text[head.end() :]
        return root

    def _explain(self, error: Exception, text: str) -> str:
        # The parser's own text quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "this is not valid YAML"
        if isinstance(error, DuplicateKeyError):
            problem = problem.split(" with value")[0]
        elif "'\\t'" in problem:
            problem = "indent with spaces, not tabs"
        if not mark:
            return f"{self.path}: {problem}."
        line = "".join(text.splitlines()[mark.line : mark.line + 1])
        advice = f" {_QUOTE_IT}" if "'{'" in problem and _BARE_REFERENCE.search(line) else ""
        return f"{self.path}, line {mark.line + 1}: {problem}.{advice}"

    def get(self, key: Key) -> Any:
        node: Any = self.data
        for part in key:
            node = node.get(part) if isinstance(node, dict) else None
        return node

    def where(self, key: Key) -> str:
        """The file and line of `key`, or of the nearest section around it."""
        node, place = self._root, str(self.path)
        for part in key:
            line = isinstance(node, CommentedMap) and (node.lc.data or {}).get(part)
            if not line:
                break
            node, place = node[part], f"{self.path}, line {line[0] + 1}"
        return place

    def save(self, changes: Mapping[Key, Any]) -> None:
        """Write the file with `changes` made. None removes a key."""
        root = yaml().load(self._body) if self._body else self._root
        for key, value in changes.items():
            sections = [root]
            for part in key[:-1]:
                if not isinstance(sections[-1].get(part), Mapping):
                    break
                sections.append(sections[-1][part])
            _write_out(root, set(map(id, sections)), set())
            node = root
            for part in key[:-1]:
                if not isinstance(node.get(part), Mapping):
                    node[part] = CommentedMap()
                node = node[part]
            if value is None:
                node.pop(key[-1], None)
            else:
                node[key[-1]] = value
        text = io.StringIO()
        yaml().dump(root, text)
        write_atomic(self.path, self._head + text.getvalue(), private=True)


def _plain(root: Any) -> Any:
    """A copy that shares nothing, in Python's own types and Spelt."""
    budget = MAX_VALUES

    def copy(node: Any, depth: int) -> Any:
        nonlocal budget
        if (budget := budget - 1) < 0 or depth > 30:
            raise UserError(f"has over {MAX_VALUES:,} values or 30 levels.")
        if isinstance(node, Mapping):
            return {str(key): copy(value, depth + 1) for key, value in node.items()}
        if isinstance(node, list):
            return [copy(item, depth + 1) for item in node]
        if isinstance(node, ScalarBoolean):
            return bool(node)
        return node if isinstance(node, int | float | Spelt | None) else str(node)

    return copy(root, 0)


def _write_out(node: Any, changing: set[int], seen: set[int]) -> None:
    """Replace each `*alias` of a section that will change with a copy, so that only one does."""
    seen.add(id(node))
    merged = getattr(node, merge_attrib, ())  # by `<<: *alias`
    if merged and (id(node) in changing or any(_holds(m, changing) for m in merged)):
        own = dict(node.non_merged_items())
        inherited = {key: _plain(value) for key, value in node.items() if key not in own}
        delattr(node, merge_attrib)
        node.update(inherited)
    for key, inner in _collections_in(node):
        if id(inner) not in seen:
            _write_out(inner, changing, seen)
        elif _holds(inner, changing):
            copy = _plain(inner)
            node[key] = copy = CommentedMap(copy) if isinstance(copy, dict) else CommentedSeq(copy)
            copy.fa.set_flow_style()  # on one line, as the alias was


def _holds(node: Any, ids: set[int]) -> bool:
    return id(node) in ids or any(_holds(inner, ids) for _, inner in _collections_in(node))


def _collections_in(node: Any) -> list[tuple[Any, Any]]:
    entries = node.items() if isinstance(node, Mapping) else enumerate(node)
    return [(key, inner) for key, inner in entries if isinstance(inner, Mapping | list)]
