"""Cutting a long text into messages where a reader minds it least."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from core.base.text import fenced
from core.markup.parsing import lines_of, parser

if TYPE_CHECKING:
    from markdown_it.token import Token

SMALLEST = 16  # a piece this short is sent whatever `fits` says


def utf16_length(text: str) -> int:
    """The strictest way in which platforms count characters: an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split(text: str, limit: int, fits: Callable[[str], bool] = lambda piece: True) -> list[str]:
    """Pieces of Markdown, each at most `limit` long and passing `fits`.

    A block stays whole if it can. A code block or table that cannot is opened again in each piece.
    `fits` is for limits on the rendered form, whose size cannot be told from the source.
    """
    pieces = []
    for packed in _pack(_parts(text, limit), limit):
        piece = packed.strip("\n").rstrip()
        if len(piece) > SMALLEST and not fits(piece):
            pieces += split(piece, max(SMALLEST, utf16_length(piece) * 2 // 3), fits)
        elif piece:
            pieces.append(piece)
    return pieces


def _pack(parts: Iterable[str], limit: int) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for part in parts:
        length = utf16_length(part)
        if held and size + length > limit:
            yield "".join(held)
            held, size = [], 0
        held.append(part)
        size += length
    yield "".join(held)


def _parts(text: str, limit: int) -> Iterator[str]:
    """The text as parts that each fit, and are never cut again."""
    if utf16_length(text) <= limit:
        yield text
        return
    lines = lines_of(text)
    tokens = parser(inline=False).parse("".join(lines))
    starts = {token.map[0] for token in tokens if token.map and token.level == 0}
    framed = {t.map[0]: t for t in tokens if t.map and t.type in ("fence", "table_open")}
    for start, end in pairwise(sorted({0, *starts, len(lines)})):
        block = "".join(lines[start:end])
        if utf16_length(block.rstrip("\n")) <= limit:
            yield block  # newlines at the end of a piece are dropped
            continue
        while start < end:
            token = framed.get(start)
            stop = token.map[1] if token and token.map else start + 1
            yield from _long_block(token, lines[start:stop], limit)
            start = stop


def _long_block(token: "Token | None", lines: list[str], limit: int) -> Iterator[str]:
    head = tail = ""
    body = lines
    if token and token.type == "fence":
        # Lifted out of any list or quote, whose start may be in an earlier piece.
        marker = lines[0].partition(token.markup)[0].strip("> \t")
        fence = fenced(token.content).partition("\n")[0]
        if "`" not in token.info:
            head, tail = f"{fence}{token.info}\n", f"{fence}\n"
            body = lines_of(token.content.removesuffix("\n") + "\n")
    elif token:
        marker, head, body = "", "".join(lines[:2]), lines[2:]
    room = limit - utf16_length(head + tail) - 1
    if not head or room < limit // 2:
        yield from _cut(lines, limit)
        return
    yield from _cut([f"{marker}\n"] if marker else [], limit)
    for inside in _pack(_cut(body, room), room):
        yield head + inside.removesuffix("\n") + "\n" + tail


def _cut(lines: list[str], limit: int) -> Iterator[str]:
    """Whole lines, or else whole words, or else characters."""
    for line in lines:
        if utf16_length(line) <= limit:
            yield line
            continue
        for word in re.findall(r"\S+\s?|\s", line):
            yield from [word] if utf16_length(word) <= limit else _pack(word, limit)
