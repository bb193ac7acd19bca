"""Markdown in the four forms that chat apps show."""

import html
from typing import TYPE_CHECKING

from core.base.text import fenced
from core.markup.parsing import lines_of, parser

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

DEEPEST = 40  # the parser drops text that is nested far deeper
WIDEST_COLUMN = 40
RULE = "───"
_TAGS = {"strong": "b", "em": "i", "s": "s", "heading": "b"}
_OPENABLE = ("http://", "https://", "mailto:")


def to_html(text: str) -> str:
    """HTML with paragraphs, lists and tables."""
    rendered: str = parser().render(text) if _tree(text) else html.escape(text)
    return rendered.strip()


def to_inline_html(text: str) -> str:
    """Text laid out with newlines, and only the tags b, i, s, a, code, pre and blockquote."""
    tree = _tree(text)
    if tree is None or not _Layout(tags=False).of(tree).strip():
        return html.escape(text, quote=False)
    return _Layout(tags=True).of(tree)


def to_plain(text: str) -> str:
    """The same layout with no marks, and each link's address after its words."""
    tree = _tree(text)
    plain = _Layout(tags=False).of(tree) if tree else ""
    return plain if plain.strip() else text


def to_basic_markdown(text: str) -> str:
    """Markdown without tables, rules or headings below the third level."""
    lines, tree = lines_of(text), _tree(text)
    for node in reversed(tree.children) if tree else ():
        if node.type == "table":
            simpler = fenced(_table(node))
        elif node.type == "hr":
            simpler = RULE
        elif node.type == "heading" and node.tag > "h3":
            simpler = f"**{node.children[0].content}**"
        else:
            continue
        assert node.map
        lines[slice(*node.map)] = [simpler + "\n"]
    return "".join(lines).rstrip()


def _tree(text: str) -> "Node | None":
    """None if it is nested so deeply that it is better shown as it was written."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = parser().parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    return None if any(t.level > DEEPEST for t in tokens + inline) else SyntaxTreeNode(tokens)


class _Layout:
    def __init__(self, *, tags: bool, quoted: bool = False) -> None:
        self._tags = tags
        self._quoted = quoted

    def of(self, node: "Node") -> str:
        match node.type:
            case "text":
                return self._escape(node.content)
            case "softbreak" | "hardbreak":
                return "\n"
            case "hr":
                return RULE
            case "code_inline":
                return self._wrap("code", self._escape(node.content))
            case "fence" | "code_block":
                return self._code(node.content.rstrip("\n"), "".join(node.info.split()[:1]))
            case "table":
                return self._code(_table(node), "")
            case "link":
                return self._link(str(node.attrs["href"]), self._inside(node))
            case "blockquote":
                return self._quote(node)
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "root":
                return self._inside(node, "\n\n")
        return self._wrap(_TAGS.get(node.type, ""), self._inside(node))

    def _inside(self, node: "Node", between: str = "") -> str:
        return between.join(self.of(child) for child in node.children)

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False) if self._tags else text

    def _wrap(self, tag: str, inside: str, attributes: str = "") -> str:
        return f"<{tag}{attributes}>{inside}</{tag}>" if self._tags and tag and inside else inside

    def _code(self, code: str, language: str) -> str:
        inside = self._escape(code)
        if language:
            inside = self._wrap("code", inside, f' class="language-{html.escape(language)}"')
        return self._wrap("pre", inside)

    def _link(self, address: str, words: str) -> str:
        if self._tags and words.strip() and address.startswith(_OPENABLE):
            return self._wrap("a", words, f' href="{html.escape(address)}"')
        shown = self._escape(address)
        return words if shown in (words, f"mailto:{words}") else f"{words} ({shown})"

    def _quote(self, node: "Node") -> str:
        inside = _Layout(tags=self._tags, quoted=True)._inside(node, "\n\n")
        if self._quoted:
            return inside  # quotes cannot nest
        if self._tags:
            return self._wrap("blockquote", inside)
        return "\n".join(f"> {line}" for line in inside.split("\n")) if inside else ""

    def _list(self, node: "Node") -> str:
        indent, lines = "   " * (node.level // 2), []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}." if node.type == "ordered_list" else "•"
            lines.append(f"{indent}{marker} " + self._inside(item, "\n"))
        return "\n".join(lines)


def _table(node: "Node") -> str:
    """Columns lined up for a fixed-width font."""
    plain = _Layout(tags=False)
    rows = [[plain.of(cell) for cell in row.children] for row in node.walk() if row.type == "tr"]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    rows.insert(1, ["─" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
