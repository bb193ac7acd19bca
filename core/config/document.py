"""`config.yaml` as a document: edited in place, so comments and unknown keys survive."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError

from core.base.disk import read_text, write_atomic
from core.base.errors import UserError

Key = tuple[str, ...]

MAX_BYTES = 1_000_000
MAX_VALUES = 50_000  # aliases can make a small file expand without end


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def parse_value(text: str) -> Any:
    """A list or mapping that was typed on one line."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError):
        raise UserError("is not a valid list or mapping. Write [a, b] or {name: value}.") from None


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
        self._comments = ""  # a file of nothing but comments parses to nothing
        self._root = self._load() if self.stamp else CommentedMap()
        self._budget = MAX_VALUES
        self.data: dict[str, Any] = self._plain(self._root)

    def _load(self) -> CommentedMap:
        if self.stamp and self.stamp[1] > MAX_BYTES:
            raise UserError(f"{self.path} is larger than the limit of 1 MB.")
        try:
            text = read_text(self.path)
            root = _yaml().load(text)
        except OSError as error:
            raise UserError(f"{self.path} cannot be read: {error.strerror}.") from None
        except (YAMLError, ValueError, RecursionError) as error:
            raise UserError(self._explain(error)) from None
        if root is None:
            self._comments = "".join(
                f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#")
            )
            return CommentedMap()
        if not isinstance(root, CommentedMap):
            raise UserError(f"{self.path}, line 1: expected `name: value` lines.")
        return root

    def _explain(self, error: Exception) -> str:
        # The parser's own text quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "this is not valid YAML"
        if isinstance(error, DuplicateKeyError):
            problem = problem.split(" with value")[0]
        elif "'\\t'" in problem:
            problem = "indent with spaces, not tabs"
        return f"{self.path}{f', line {mark.line + 1}' if mark else ''}: {problem}."

    def _plain(self, node: Any, depth: int = 0) -> Any:
        self._budget -= 1
        if self._budget < 0 or depth > 30:
            raise UserError(f"{self.path} has over {MAX_VALUES:,} values or 30 levels.")
        if isinstance(node, Mapping):
            return {str(key): self._plain(value, depth + 1) for key, value in node.items()}
        if isinstance(node, list):
            return [self._plain(item, depth + 1) for item in node]
        for kind in (bool, int, float):
            if isinstance(node, kind):
                return kind(node)
        return None if node is None else str(node)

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
        for key, value in changes.items():
            node = self._root
            for part in key[:-1]:
                if not isinstance(node.get(part), Mapping):
                    node[part] = CommentedMap()
                node = node[part]
            if value is None:
                node.pop(key[-1], None)
            else:
                node[key[-1]] = value
        text = io.StringIO()
        _yaml().dump(self._root, text)
        write_atomic(self.path, self._comments + text.getvalue(), private=True)
