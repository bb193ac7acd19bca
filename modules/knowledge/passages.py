"""Splits a source into passages. Each has its leads: the headings and column names above it."""

import re
from collections.abc import Iterator
from itertools import groupby

from . import prose

Leads = tuple[str, ...]

MAX_PASSAGE = 1000  # a longer paragraph counts line by line
MAX_LEAD = 300
_UNDERLINE = re.compile(r" {0,3}(?:(={3,})|-{3,})")
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*:?|\w.{0,80}[:：]")
_LABEL_LEVEL = 7  # below every heading


def split(text: str) -> Iterator[tuple[Leads, str]]:
    """A heading is a passage too, since it may state a fact."""
    for (leads, filled), group in groupby(_lines(text), lambda pair: (pair[0], bool(pair[1]))):
        lines = [line for _, line in group]
        if filled and _is_table(lines):
            yield leads, lines[0]
            leads, lines = (*leads, lines[0]), lines[1:]
        if len(paragraph := "\n".join(lines)) >= MAX_PASSAGE:
            yield from ((leads, line) for line in lines if line)
        elif filled:
            yield leads, paragraph


def _lines(text: str) -> Iterator[tuple[Leads, str]]:
    lines = [line.rstrip() for line in text.split("\n")]
    outside_code = {index for index, _, _ in prose.outline(text)}
    above: dict[int, str] = {}
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if level := index in outside_code and _level(line, following):
            above = {n: lead for n, lead in above.items() if n < level}
        yield tuple(above.values()), line
        if level:
            above[level] = line


def _level(line: str, following: str) -> int:
    """Of a heading, or of a label such as `Declined:` on a line of its own. Otherwise 0."""
    if heading := prose.HEADING.match(line):
        return len(heading[1])
    if line and (underline := _UNDERLINE.fullmatch(following)):
        return 1 if underline[1] else 2
    return _LABEL_LEVEL if _LABEL.fullmatch(line) else 0


def _is_table(lines: list[str]) -> bool:
    marks = (mark for mark in "|\t;," if mark in lines[0] and not lines[0].endswith("."))
    return len(lines) > 1 and any(all(mark in line for line in lines[:5]) for mark in marks)


def news(old: str, new: str) -> str:
    """The passages of `new` that `old` lacks or has under other leads, each after its leads."""
    known, fresh = set(split(old)), list[str]()
    shown: Leads = ()
    for leads, passage in split(new):
        if (leads, passage) not in known:
            fresh += [x[:MAX_LEAD] for n, x in enumerate(leads, 1) if leads[:n] != shown[:n]]
            fresh.append(passage)
            shown = (*leads, passage)
    return "\n".join(fresh)
