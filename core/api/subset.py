"""Cuts a JSON schema down to what every backend accepts, since one bad schema fails any request."""

from collections import deque
from typing import Any

from core.api.signature import Schema

MAX_DEPTH = 6
MAX_NODES = 2000
_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def simple_schema(root: Any) -> Schema:
    """Past the limits, and where it refers to itself, a part keeps only its type."""
    top: Schema = {}
    # Level by level, so that it is the deepest parts that the limit leaves out.
    waiting = deque([(root, top, 0, frozenset[str]())])
    nodes = 1
    while waiting:
        source, simple, depth, above = waiting.popleft()
        node, followed = _flattened(source, root)
        simple.update(_plain(node, described=depth > 0))
        if depth >= MAX_DEPTH or nodes >= MAX_NODES or above & followed:
            continue
        inner = []
        if simple["type"] == "array":
            inner.append((node.get("items"), simple["items"]))
        elif isinstance(properties := node.get("properties"), dict):
            simple["properties"] = {name: {} for name in properties}
            inner += [(properties[name], part) for name, part in simple["properties"].items()]
            listed = node["required"] if isinstance(node.get("required"), list) else []
            if required := [n for n in listed if isinstance(n, str) and n in properties]:
                simple["required"] = required
        waiting += [(*pair, depth + 1, above | followed) for pair in inner]
        nodes += len(inner)
    return top


def _plain(node: Schema, described: bool) -> Schema:
    kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    fallback = "object" if "properties" in node else "array" if "items" in node else "string"
    simple: Schema = {"type": next((kind for kind in kinds if kind in _TYPES), fallback)}
    options = [node["const"]] if "const" in node else node.get("enum")
    if isinstance(options, list) and (options := [o for o in options if o is not None]):
        simple["enum"] = options
    if simple["type"] == "array":
        simple["items"] = {"type": "string"}
    if described and isinstance(node.get("description"), str):
        simple["description"] = node["description"]
    return simple


def _flattened(source: Any, root: Any) -> tuple[Schema, set[str]]:
    """`source` with references followed, and the first real alternative in place of a choice."""
    node, followed = dict(source) if isinstance(source, dict) else {}, set()
    for _ in range(MAX_DEPTH):
        inner = None
        if isinstance(reference := node.pop("$ref", None), str):
            followed.add(reference)
            inner = root
            for part in reference.split("/")[1:]:
                inner = inner.get(part) if isinstance(inner, dict) else None
        for key in ("anyOf", "oneOf", "allOf"):
            if isinstance(choices := node.pop(key, None), list):
                inner = next((choice for choice in choices if choice != {"type": "null"}), None)
        if not isinstance(inner, dict):
            break
        node = inner | node
    return node, followed
