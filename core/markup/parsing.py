"""The one Markdown parser that splitting and rendering agree on."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def parser(*, inline: bool = True) -> "MarkdownIt":
    """It never passes HTML through, and reads an image as a link, so nothing loads unasked."""
    from markdown_it import MarkdownIt

    # A link's definition may end up in another message than the link, so both stay text.
    rules = ["image", "reference"] if inline else ["inline", "reference"]
    return MarkdownIt("js-default", {"breaks": True}).disable(rules)


def lines_of(text: str) -> list[str]:
    """The lines as the parser numbers them, each with its newline."""
    return re.findall(r"[^\n]*\n|[^\n]+", re.sub(r"\r\n?", "\n", text))
