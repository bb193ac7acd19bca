"""What the model sees of a chat. The last few are kept, so a turn reads only what is new."""

from bisect import bisect_left
from collections.abc import Iterable

from core.data.database import Database
from core.messages import UNSEEN_ROLES, Message

REMEMBERED = 8


class Contexts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._known: dict[tuple[str, str], list[Message]] = {}  # by chat and scope, oldest first
        self._version = 0

    def read(self, chat: str, scope: str, backwards: Iterable[Message]) -> list[Message]:
        if (version := self._db.outside_version()) != self._version:
            self._known, self._version = {}, version
        known = self._known  # a rewrite in another thread replaces it, and drops what is read here
        context = _context(backwards, scope, known.pop((chat, scope), []))
        if not self._db.in_transaction:  # which might yet be rolled back
            known[chat, scope] = context
            for key in [*known][:-REMEMBERED]:
                known.pop(key, None)
        return [*context]

    def rewritten(self, message: Message) -> None:
        self._known = {
            key: _before(old, message.id) if key[0] == message.chat else old
            for key, old in self._known.copy().items()
        }


def _before(context: list[Message], id: int) -> list[Message]:
    if not context or context[0].id >= id:  # a summary is newer than what follows it
        return []
    return context[: bisect_left(context, id, key=lambda message: message.id)]


def _context(backwards: Iterable[Message], scope: str, known: list[Message]) -> list[Message]:
    # A summary comes first in a context, but belongs only to the branches that run through it.
    joint = known[-1].id if known and known[0].id <= known[-1].id else 0
    summary, kept = None, list[Message]()
    for message in backwards:
        if summary and message.id < summary.keep_from:
            break
        if message.id == joint and not summary:
            return known + kept[::-1]
        if message.scope != scope or message.role in UNSEEN_ROLES:
            continue
        if message.role != "summary":
            kept.append(message)
        elif summary is None:
            summary = message
    return ([summary] if summary else []) + kept[::-1]
