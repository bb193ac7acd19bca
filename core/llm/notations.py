"""Tool arguments in the notations that some models use instead of JSON."""

import ast
import json
import re

_GEMMA_TOKEN = re.compile(
    r'\s*+(?:<\|"\|>(?P<text>.*?)<\|"\|>|(?P<key>[\w.-]++)(?=\s*+:)|[\w.+-]++|[{}\[\],:])', re.S
)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def gemma(text: str, position: int) -> tuple[str, int]:
    """`{key:<|"|>text<|"|>}` at `position` as JSON, and its end. ValueError if it has no end."""
    parts, depth = [], 0
    while token := _GEMMA_TOKEN.match(text, position):
        position, mark = token.end(), token[0].lstrip()
        parts.append(json.dumps(token[token.lastgroup]) if token.lastgroup else mark)
        depth += (mark == "{") - (mark == "}")
        if not depth:
            return " ".join(parts), position
    raise ValueError


def python(source: str) -> list[tuple[str, str]]:
    """Each call in `[f(a=1), g()]` with its arguments as JSON. It is parsed, and never run."""
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        return [_call(node) for node in (tree.elts if isinstance(tree, ast.List) else [tree])]
    except (SyntaxError, TypeError, RecursionError, MemoryError):  # the last two mean too deep
        raise ValueError from None


def _call(node: ast.expr) -> tuple[str, str]:
    match node:
        case ast.Call(func=ast.Name(id=name), args=[], keywords=given) if all(k.arg for k in given):
            values = {k.arg: ast.literal_eval(_JsonWords().visit(k.value)) for k in given}
            return name, json.dumps(values)
    raise ValueError


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node
