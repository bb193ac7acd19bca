"""Lists plugins by reading their source, so that code which is switched off never runs."""

import ast
import importlib.util
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from core.base.home import APP, Home
from core.base.text import snake_case

Kind = Literal["module", "channel"]
Origin = Literal["built-in", "home", "package"]

KINDS: tuple[Kind, ...] = ("channel", "module")
MAX_SOURCE_BYTES = 2_000_000
_LITERALS = ("settings", "dependencies", "unsafe", "default_on", "enabled_by_env")


@dataclass(frozen=True)
class Listing:
    kind: Kind
    name: str
    origin: Origin
    path: Path  # the file that holds the class
    folder: Path | None = None  # if the plugin is a folder
    import_name: str = ""  # empty in the home folder, which is never on the import path
    class_name: str = ""
    summary: str = ""
    declared: dict[str, Any] = field(default_factory=dict)  # its literal class attributes
    commands: tuple[str, ...] = ()
    subcommands: dict[str, str] = field(default_factory=dict)  # each with its help
    fault: str = ""

    @property
    def unsafe(self) -> bool:
        return bool(self.declared.get("unsafe"))

    @property
    def dependencies(self) -> list[str]:
        given = self.declared.get("dependencies") or []
        return [given] if isinstance(given, str) else list(given)


def scan(home: Home) -> Iterator[Listing]:
    """Built-in plugins first. It is lazy, so stopping early saves the rest of the work."""
    for kind in KINDS:
        yield from _folder(APP / f"{kind}s", kind, "built-in")
    for kind in KINDS:
        yield from _folder(home.path / f"{kind}s", kind, "home")
    yield from _entry_points()


def _folder(folder: Path, kind: Kind, origin: Origin) -> Iterator[Listing]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not path.name.startswith(("_", ".", "test_", "conftest")):
            yield from filter(None, [read(path, kind, origin)])


def read(path: Path, kind: Kind, origin: Origin = "home") -> Listing | None:
    """The plugin in a file or folder. None if there is no Python in it."""
    if path.is_dir():
        first = ("__init__.py", f"{kind}.py")
        files = sorted(path.glob("*.py"), key=lambda file: (file.name not in first, file.name))
    else:
        files = [path] if path.suffix == ".py" else []
    place: dict[str, Any] = {
        "kind": kind,
        "origin": origin,
        "folder": path if path.is_dir() else None,
    }
    for file in files:
        if details := _describe(file, kind):
            dotted = ".".join(file.relative_to(path.parent.parent).with_suffix("").parts)
            name = dotted.removesuffix(".__init__") if origin == "built-in" else ""
            return Listing(**{"name": _name(path), **details}, path=file, import_name=name, **place)
    fault = f"{path.name} has no class that extends core.{kind}.{kind.title()}."
    return Listing(name=_name(path), path=files[0], fault=fault, **place) if files else None


def _name(path: Path) -> str:
    return re.sub(r"\W", "_", path.stem).lower()


def _entry_points() -> Iterator[Listing]:
    from importlib.metadata import entry_points

    points = entry_points()
    for kind in KINDS:
        for point in points.select(group=f"wick.{kind}s"):
            file = _source_of(point.module)
            missing = {"fault": f"{point.value} does not lead to a {kind} class."}
            found = _describe(file, kind, point.attr or "") if file else None
            details: dict[str, Any] = {"name": point.name, "path": file or Path()}
            details |= found or missing
            yield Listing(kind=kind, origin="package", import_name=point.module, **details)


def _source_of(dotted: str) -> Path | None:
    # Asking for the whole dotted name would import its parents.
    top, *rest = dotted.split(".")
    spec = importlib.util.find_spec(top)
    if spec and not rest:
        return Path(spec.origin) if spec.origin else None
    for root in (spec.submodule_search_locations or []) if spec else []:
        for file in (Path(root, *rest, "__init__.py"), Path(root, *rest).with_suffix(".py")):
            if file.is_file():
                return file
    return None


def _describe(file: Path, kind: Kind, wanted: str = "") -> dict[str, Any] | None:
    try:
        if file.stat().st_size > MAX_SOURCE_BYTES:
            return {"fault": f"{file.name} is larger than the limit of 2 MB."}
        return _parse(file.read_bytes(), file.name, kind, wanted)
    except OSError as error:
        return {"fault": f"{file.name} cannot be read: {error.strerror}."}


@lru_cache(maxsize=128)
def _parse(source: bytes, file_name: str, kind: Kind, wanted: str) -> dict[str, Any] | None:
    try:
        tree = ast.parse(source, file_name)
    except (SyntaxError, ValueError, RecursionError) as error:
        line, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
        named = re.search(rb"class (\w+)\([\w.]*%s\b" % kind.title().encode(), source)
        name = {"name": snake_case(named[1].decode())} if named else {}
        return {**name, "fault": f"Syntax error in {file_name}, line {line}: {problem}."}
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    bases = {_last_name(base) for node in classes for base in node.bases}
    found = [
        node
        for node in classes
        if (
            node.name == wanted
            if wanted
            else node.name not in bases and not node.name.startswith("_")
        )
        and _extends(node, kind.title(), classes)
    ]
    if len(found) > 1:
        return {"fault": f"{file_name} has {len(found)} {kind} classes. Give each its own file."}
    return _read_class(found[0]) if found else None


def _extends(node: ast.ClassDef, base: str, classes: list[ast.ClassDef]) -> bool:
    names = {_last_name(parent) for parent in node.bases}
    earlier = [other for other in classes if other.name in names and other.lineno < node.lineno]
    return any(name.endswith(base) for name in names) or any(
        _extends(e, base, classes) for e in earlier
    )


def _read_class(node: ast.ClassDef) -> dict[str, Any]:
    declared, commands, subcommands = {}, [], {}
    for member in node.body:
        if isinstance(member, ast.Assign | ast.AnnAssign) and member.value:
            name = _last_name(
                member.targets[0] if isinstance(member, ast.Assign) else member.target
            )
            if name in _LITERALS and (value := _literal(member.value)) is not None:
                declared[name] = value
        for call in getattr(member, "decorator_list", ()):
            if isinstance(call, ast.Call) and call.args:
                first, *rest = map(_literal, [*call.args, *(k.value for k in call.keywords)])
                if _last_name(call.func) == "command":
                    commands.append(str(first))
                elif _last_name(call.func) == "subcommand":
                    subcommands[str(first)] = str(rest[0]) if rest else ""
    return {
        "name": snake_case(node.name),
        "class_name": node.name,
        "summary": " ".join((ast.get_docstring(node) or "").split("\n\n")[0].split()),
        "declared": declared,
        "commands": tuple(commands),
        "subcommands": subcommands,
    }


def _last_name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
