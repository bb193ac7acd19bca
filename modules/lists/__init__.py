from typing import Any, Literal

import core
from core.api.matching import mentions
from core.base.text import literal
from core.module import Args, action, command, panel, tool
from core.panels import Block

from . import typed, views
from .book import Book


class Lists(core.module.Module):
    """Named checklists for shopping, packing and the like."""

    default_on = True
    on_demand = True
    hints = (
        r"(?<!to-do )(?<!todo )(?<!to do )(?<!task )(?<!^)(?:check|wish|watch)?-?lists?",
        "shopping|grocer(?:y|ies)|(?:super)?market|the (?:store|shops?)|cart|basket",
        "pack(?:ing|ed)?|to bring|^lists?(?: of|$)|^(?:also )?add",
        "(?:out of|low on) (?!the |my |time|ideas|energy|curiosity|here)[a-z]+",
        r"buy|bought|pick(?:ed)? up|we(?: also)? need(?! to)|(?:get|need) (?:some )?more",
        r"(?:tick|cross|check|scratch|take)(?:ed)? (?:\w+ ){0,4}off|un(?:tick|check)",
    )

    async def on_ready(self) -> None:
        self._book = Book(self)

    async def on_hint(self, text: str) -> bool:
        return mentions(text, self._book.in_mind())

    async def add(self, list: str, items: list[str]) -> str:
        """Add items to a list, starting it if new."""
        return self._book.add(list, items)

    async def show(self, list: str = "") -> str:
        """Show one list, or name all."""
        return views.checklist(self._book, list) if list.strip() else views.overview(self._book)

    @action
    @tool
    async def tick(self, items: list[str], list: str = "", done: bool = True) -> str:
        """Tick items off."""
        return self._book.tick(items, list, done)

    @action
    @tool
    async def remove(self, items: list[str], list: str = "") -> str:
        """Remove items."""
        return self._book.remove(items, list)

    async def change(
        self,
        list: str,
        action: Literal["clear_ticked", "untick_all", "rename", "delete"],
        to: str = "",
    ) -> str:
        """Change a whole list."""
        book = self._book
        if action == "rename":
            return book.rename(list, to)
        work = {"clear_ticked": book.clear, "untick_all": book.reset, "delete": book.delete}
        return work[action](list)

    @command(
        "list",
        {
            "[NAME]": "Show your lists, or one of them.",
            "NAME: ITEM, ITEM": "Add items. A new name starts a list.",
            "done ITEM": "Tick items off. `untick` brings them back.",
            "remove ITEM": "Take items off their list.",
            "clear NAME": "Remove what is ticked off.",
            "reset NAME": "Untick everything, to use the list again.",
            "rename NAME to NEW": "Rename a list.",
            "delete NAME": "Delete a list.",
        },
        choices=lambda self, words: self._book.names().values() if len(words) < 2 else (),
    )
    async def list_command(self, args: Args) -> str:
        book = self._book
        verb, name, rest = typed.read(args.text, book.names())
        if verb == "show":
            return await self.show(name)
        if verb == "add" and not name:
            raise core.UserError("Which list? For example: `/list shopping: milk, eggs`")
        match verb:
            case "add":
                receipt = book.add(name, typed.items_in(rest))
            case "done" | "untick":
                receipt = book.tick(typed.items_in(rest), name, verb == "done")
            case "remove":
                receipt = book.remove(typed.items_in(rest), name)
            case "rename":
                receipt = book.rename(name, rest)
            case _:
                whole = {"new": book.create, "clear": book.clear, "reset": book.reset}
                receipt = whole.get(verb, book.delete)(name)
        return literal(receipt)

    @panel("Lists", "list", order=30)
    async def screen(self, query: dict[str, str]) -> list[Block]:
        return views.screen(self._book, query)

    @action
    async def put(self, name: str, text: str) -> str:
        return self._book.add(name, typed.items_in(text))

    @action
    async def create(self, name: str) -> str:
        return self._book.create(name)

    @action
    async def rename(self, name: str, to: str) -> str:
        return self._book.rename(name, to)

    @action
    async def clear(self, name: str) -> str:
        return self._book.clear(name)

    @action
    async def reset(self, name: str) -> str:
        return self._book.reset(name)

    @action
    async def delete(self, name: str) -> str:
        return self._book.delete(name)

    # A record has `name`, `items` (texts; "[x] " in front means ticked off) and perhaps `category`,
    # which only tells lists of one name apart. A list that exists gains the items that it lacks.
    # Gives the number of lists `added`, and of those `known` from an earlier import.
    @action
    async def bring_in(
        self, records: list[dict[str, Any]], dry_run: bool = False
    ) -> dict[str, int]:
        return self._book.bring_in(records, dry_run)
