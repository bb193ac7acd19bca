"""Carries out what follows /todo.

Tasks begin with verbs too. So a word such as "move" or "remove" is an order only when what follows
names a task, and "/todo remove the wallpaper" is captured.
"""

import re

from core import when
from core.api.matching import NoMatch, matches
from core.base.text import literal
from core.module import Args

from . import views
from .board import Board
from .task import is_due, read, read_due, read_marks

_ID = r"#?\d{1,18}"
_SYNONYMS = {
    **dict.fromkeys(("complete", "completed", "finish", "finished", "tick", "check"), "done"),
    **dict.fromkeys(("del", "rm", "cancel"), "delete"),
    "snooze": "postpone",
}
_TO = re.compile(r"(?i) (?:to|until) ")


def run(board: Board, args: Args) -> str:
    verb, rest = "".join(args[:1]).lower(), args.after(1)
    if not args or (not rest and verb in ("list", "all", "show")):
        return views.listing(board, limit=200 if verb == "all" else 15)
    if not rest and verb == "help":
        return "`/help todo` shows what /todo can do."
    if not rest and verb == "done":
        return views.finished(board)
    if verb == "search" and not rest.lower().startswith("for "):
        return views.listing(board, rest)
    if id := re.fullmatch(rf"(?i)(?:show )?({_ID})", args.text):
        return views.one(board, board.find(id[1]))
    if not rest and verb == "undo":
        return "`/undo` takes the last change back."
    if backwards := re.fullmatch(rf"(?i)({_ID}) (?:is )?(done)", args.text):
        rest, verb = backwards[1], "done"
    if re.fullmatch(_ID, rest):  # only before a number, since "finish the essay" is a task
        verb = _SYNONYMS.get(verb, verb)
    try:
        receipt = _order(board, verb, rest)
    except NoMatch as error:
        advice = "To add those words as a task, start with `/todo add`."
        might_be_new = rest and verb in ("delete", "move", "postpone")
        raise NoMatch(f"{error} {advice}" if might_be_new else str(error)) from None
    return literal(receipt or board.capture(rest if verb == "add" else args.text))


def _order(board: Board, verb: str, rest: str) -> str | None:
    """The receipt, or None if these words are a new task."""
    match verb:
        case "done":
            several = len(rest) < 1000 and re.fullmatch(rf"{_ID}(?:[, ]+{_ID})+", rest)
            return board.finish(re.findall(_ID, rest) if several else [rest])
        case "reopen" | "undone":
            return board.reopen(rest)
        case "delete":
            return board.delete(rest)
        case "remove" | "drop" if _names(board, rest):
            return board.delete(rest)
        case "sub":
            found = re.match(rf"({_ID}):?\s", rest) or re.match(r"([^:\n]+)[:\n]", rest)
            if not found:
                raise NoMatch("Name the task, then the step: `/todo sub taxes: find receipts`")
            return board.capture(rest[found.end() :].strip(), found[1])
        case "fresh" if rest.lower() in ("", "start"):
            return board.set_aside()
        case "rename":
            for task, title in _splits(rest):
                if _names(board, task):
                    return board.change(task, {"title": title})
        case "postpone" if _names(board, rest):
            return _move(board, f"{rest} by 1 day" if board.find(rest).due else f"{rest} tomorrow")
        case "move" | "postpone":
            return _move(board, rest)
        case "edit" if found := re.fullmatch(rf"({_ID}) (.+)", rest):
            columns, _ = read(found[2], board.now())
            if not columns.pop("title") or found[1].startswith("#"):
                return _edit(board, found[1], found[2])
        case _ if re.fullmatch(r"#\d{1,18}", verb):
            return _edit(board, verb, rest)
    return None


def _edit(board: Board, task: str, words: str) -> str:
    """Set the priority, estimate or date that `words` give."""
    columns, left = read_marks(words)
    if left.strip():
        columns |= read_due(left, board.now(), board.find(task))
    return board.change(task, columns)


def _move(board: Board, rest: str) -> str | None:
    """The words "the sofa to the attic" give no date, and "3 boxes" is not about task 3."""
    ways = _splits(rest)
    if not ways and (numbered := re.fullmatch(rf"({_ID}) (.+)", rest)):
        ways = [(numbered[1], numbered[2])]
    if (found := when.split_move(rest)) and (when.is_slide(found[1]) or _names(board, found[0])):
        ways = [found]
    for task, phrase in ways:
        named = task.startswith("#") or (_TO.search(rest) and _names(board, task))
        if named or is_due(phrase):
            return board.change(task, read_due(phrase, board.now(), board.find(task)))
    return None


def _splits(text: str) -> list[tuple[str, str]]:
    """Each way to read "A to B"."""
    return [(text[: to.start()], text[to.end() :]) for to in _TO.finditer(text[:2000])][:5]


def _names(board: Board, text: str) -> bool:
    """Whether `text` is a number or an open task's whole title."""
    return bool(re.fullmatch(_ID, text) or matches(text, board.titles(), loosely=False))
