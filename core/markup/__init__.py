"""Markdown as chat apps take it: converted to their formats, and cut to their sizes."""

from core.markup.render import to_basic_markdown, to_html, to_inline_html, to_plain
from core.markup.splitting import split, utf16_length

__all__ = ["split", "to_basic_markdown", "to_html", "to_inline_html", "to_plain", "utf16_length"]
