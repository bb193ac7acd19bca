import argparse
import base64
import re
import sys
from datetime import date
from pathlib import Path
from typing import Any

import core
from core import when as times
from core.api.matching import fold
from core.base.disk import write_atomic
from core.base.tasks import in_thread
from core.base.text import literal
from core.module import Args, Timer, action, command, panel, route, subcommand, tool
from core.panels import Block, Download, Entry, Request

from . import alerts, words
from .book import Book
from .desk import Desk
from .event import MAX_BYTES
from .exchange import Exchange
from .views import Views

_EXAMPLE = "`/calendar add Dentist friday 2-3pm`"
_NOT_AN_EVENT = re.compile("(?i)remind|task|to-?do|(?:tell|ping|nudge) me (?:to|at)|me forget")
_ABOUT_AN_EVENT = re.compile(
    r"\b(?:cancel|mov|push|shift|skip|delet|remov|renam|chang|when|where|what time|call off)", re.I
)
_A_DATE = re.compile(r"\b(?:\w{3,6}day|tomorrow|tonight) (?:at |from )?\d", re.I)
# What each `/calendar VERB EVENT VALUE` changes.
_CHANGES = {"move": "phrase", "rename": "title", "place": "place", "alert": "alert"}


class Calendar(core.module.Module):
    """Events with alerts and clash warnings, and calendars from Google, Apple or Outlook."""

    default_on = True
    on_demand = True
    hints = (
        "calendar|agenda|diary|appointments?|appts?|meetings?|events?|reservation|bookings?",
        "(?:re)?schedule|postpone|pencil|double-booked|clash(?:es)?|block (?:out|off|\\w+ hours?)",
        "(?:am i|are we) (?:free|busy|available|booked|doing)",
        "free (?:slot|time|hour|day)|(?:any|have) plans",
        r"what(?:'s|’s| is|s) (?:on|happening|planned|coming up)",
        "(?:what|anything) (?:do i have|have i got)",
        "(?:day|week|weekend|month|morning|afternoon) look(?:s|ing)?|how (?:busy|full)",
        r"(?:have|got) anything|anything (?:on|planned)",
        "(?:when|what time)(?:'s|’s| is) (?:my|our|the)",
        r"(?:dentist|doctor|lunch|dinner|coffee|drinks|party|class|interview|flight|birthday|wedding"
        r"|haircut|concert|call|standup|holiday|vacation)\b.{0,40}?"
        r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|\d\d?(?::\d\d|[ap]m|st|nd|rd|th)?)",
        r"(?:today|tonight|tomorrow)['’]s (?!weather|news|date)\w+|conference|(?:we're|i'm) away",
        r"(?:move|push|cancel) (?:my|our|the) \d[\w:]*",
    )
    settings = {
        "alerts": {"default": True, "live": True, "description": "Give new events an alert."},
        "alert_minutes": {
            "default": 15,
            "min": 0,
            "max": 86400,
            "live": True,
            "description": "How long before a new event its alert comes.",
        },
        "event_minutes": {
            "default": 60,
            "min": 1,
            "max": 1440,
            "live": True,
            "description": "How long an event lasts unless you say.",
        },
        "refresh_minutes": {
            "default": 60,
            "min": 5,
            "live": True,
            "description": "How often subscriptions are fetched.",
        },
    }

    async def on_ready(self) -> None:
        self._book = book = Book(self)
        self._desk = Desk(self, book)
        self._exchange = Exchange(self, book)
        self._views = Views(self.manager, book, self._desk, self._exchange)
        alerts.follow_zone(self, book)
        self.cleanup.callback(self.manager.bus.watch(self._on_news))

    def _on_news(self, topic: str, _: object) -> None:
        if topic == "settings":
            alerts.follow_zone(self, self._book)

    async def on_timer(self, timer: Timer) -> None:
        kind, _, id = timer.key.partition(":")
        if kind == "alert":
            await in_thread(alerts.fire, self, self._book, timer)
        elif int(id) in self._exchange.feeds():
            self._exchange.plan_refresh(int(id))
            self.start_task(self._exchange.refresh(int(id)))

    async def on_hint(self, text: str) -> bool:
        """For "Kim on monday at 6", and "cancel the dentist" if an event is called Dentist."""
        if _A_DATE.search(text) and not _NOT_AN_EVENT.search(text):
            return True
        if not _ABOUT_AN_EVENT.search(text):
            return False
        said = set(re.findall(r"\w{4,}", fold(text)))
        titles = self._book.titles(self.manager.clock.time(), limit=200).values()
        return not said.isdisjoint(re.findall(r"\w{4,}", fold(" ".join(titles))))

    async def on_undo(self) -> None:
        self._exchange.settle()

    async def on_today(self, day: date) -> list[Entry]:
        return await in_thread(self._views.entries, day)

    # Tools. Like most of what follows they are not async, so they run in a thread.

    def add(self, title: str, when: str, length: str = "", place: str = "", alert: str = "") -> str:
        """Add an event. when: like "friday 2-3pm" or "every monday 9am"."""
        return self._desk.add(
            title, times.parse(when, self.manager.now(), spans=True), length, place, alert
        )

    def show(self, when: str = "") -> str:
        """Events on a day, in "next week", or with a title."""
        return self._views.listing(when)

    def edit(
        self,
        event: str,
        when: str = "",
        title: str = "",
        place: str = "",
        alert: str = "",
        on: str = "",
    ) -> str:
        """Change one, by id or title. on: one day of a repeating event."""
        return self.save(event, when, title, place or None, alert, on)

    @action
    @tool
    def delete(self, event: str, on: str = "") -> str:
        """Delete one."""
        return self._desk.delete(event, on)

    @command(
        "calendar",
        {
            "[WHEN or WORDS]": "Show the next seven days, other days, or events with a title.",
            "add TITLE WHEN": "Add an event. It may end in “at Place” and “, alert 1h before”.",
            "move EVENT to WHEN": "Give it another day, time or both.",
            "rename EVENT to TITLE": "Give it another title.",
            "place ID PLACE": "Say where it is.",
            "alert ID TIME": "Set how long before it the alert comes, or `off`.",
            "skip EVENT on DAY": "Leave out one day of a repeating event.",
            "delete EVENT": "Delete it.",
            "subscribe URL [NAME]": "Follow a calendar. Alone, it lists those that you follow.",
            "unsubscribe NAME": "Stop following one.",
            "refresh": "Fetch your subscriptions now.",
        },
    )
    async def calendar_command(self, args: Args) -> str:
        verb, rest = "".join(args[:1]).lower(), args.after(1)
        if verb == "subscribe" and rest:
            return literal(await self.subscribe(args[1], args.after(2)))
        if verb in ("subscribe", "subscriptions", "refresh"):
            if verb == "refresh":
                await self.refresh()
            feeds = self._exchange.feeds().items()
            lines = [literal(f"- {name}: {self._exchange.status(id)}") for id, name in feeds]
            return "\n".join(lines) or "You follow no calendar. Try `/calendar subscribe URL`."
        return await in_thread(self._typed, verb, rest, args.text)

    def _typed(self, verb: str, rest: str, text: str) -> str:
        if len(text) > words.MAX_TYPED:
            raise core.UserError(f"That is over the limit of {words.MAX_TYPED:,} characters.")
        if verb in ("import", "export"):
            raise core.UserError(f"Use the Calendar panel, or run `wick calendar {verb}`.")
        if verb in ("add", "new"):
            receipt = self.capture(rest)
        elif verb in _CHANGES:
            moving = _CHANGES[verb] == "phrase" and times.split_move(rest)
            event, value = moving or _split(rest, "to")
            receipt = self._desk.change(event, **{_CHANGES[verb]: value})
        elif verb == "skip":
            event, day = _split(rest, "on")
            receipt = self.delete(event, day or "next")
        elif verb in ("delete", "remove", "cancel", "rm"):
            receipt = self.delete(rest)
        elif verb == "unsubscribe":
            receipt = self.unsubscribe(rest)
        elif verb in ("show", "list", "search", "find"):
            return self.show(rest)
        elif self._is_new_event(text):
            receipt = self.capture(text)
        else:
            return self.show(text)
        return literal(receipt)

    def _is_new_event(self, text: str) -> bool:
        """A title and a time together need no `add`."""
        now = self.manager.now()
        return not words.read_days(text, now) and all(words.read_event(text, now)[:2])

    @subcommand("calendar", "Import or export events as iCalendar: import FILE, export [FILE].")
    def calendar_subcommand(self, argv: list[str]) -> int:
        parser = argparse.ArgumentParser(prog="wick calendar")
        verbs = parser.add_subparsers(dest="verb", required=True)
        verbs.add_parser("import", help="add the events of an .ics file").add_argument(
            "file", type=Path
        )
        export = verbs.add_parser("export", help="write your events to FILE or standard output")
        export.add_argument("file", nargs="?", type=Path)
        given = parser.parse_args(argv)
        try:
            if given.verb == "export":
                data = self._exchange.export()
                write_atomic(given.file, data) if given.file else sys.stdout.buffer.write(data)
                return 0
            with given.file.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise core.UserError(f"{given.file or 'The output'}: {error.strerror}.") from None
        receipt, problems = self._exchange.take(data)
        print(f"{receipt}.")
        for problem in problems:
            print(f"Left out {problem}", file=sys.stderr)
        return 1 if problems else 0

    # The panel

    @panel("Calendar", "calendar", order=22)
    def screen(self, query: dict[str, str]) -> list[Block]:
        return self._views.screen(query)

    @route("GET", "/v1/calendar.ics")
    def download(self, request: Request) -> Download:
        return Download(self._exchange.export(), "text/calendar", "wick.ics")

    @action
    def capture(self, text: str) -> str:
        title, moment, place, alert = words.read_event(text, self.manager.now())
        if moment is None:
            raise times.Unclear(f"When is it? For example: {_EXAMPLE}")
        return self._desk.add(title, moment, "", place, alert)

    @action
    def save(
        self,
        event: str,
        when: str = "",
        title: str = "",
        place: str | None = None,
        alert: str = "",
        on: str = "",
    ) -> str:
        return self._desk.change(event, title=title, phrase=when, place=place, alert=alert, on=on)

    @action
    def upload(self, file: dict[str, str]) -> str:
        try:
            data = base64.b64decode(file.get("base64", ""), validate=True)
        except ValueError:
            raise core.UserError("The file did not arrive whole. Please try again.") from None
        receipt, problems = self._exchange.take(data)
        return receipt + "".join(f". {problem}" for problem in problems[:3])

    @action
    async def subscribe(self, url: str, name: str = "") -> str:
        return await self._exchange.subscribe(url, name)

    @action
    def unsubscribe(self, name: str) -> str:
        return self._exchange.unsubscribe(name)

    @action
    async def refresh(self) -> None:
        for id in self._exchange.feeds():
            await self._exchange.refresh(id)

    # A record has `ref`, `title` and `start` (ISO; without an offset, in Wick's zone; a date alone
    # is all day), and perhaps `end` (default: an hour later), `place`, `alert_minutes` (how long
    # before; absent: no alert) and `channel` (for the alert). One bad record raises UserError, and
    # nothing is added. Gives the numbers `added` and `known`.
    @action
    def bring_in(self, records: list[dict[str, Any]], dry_run: bool = False) -> dict[str, int]:
        return self._exchange.bring_in(records, dry_run)


def _split(text: str, word: str) -> tuple[str, str]:
    """An event and what follows it: "3 friday", "3 to friday" or "team lunch to friday"."""
    found = re.fullmatch(rf"(#?\d+)\s+(?:{word}\s+)?(.*)", text, re.I | re.S)
    found = found or re.fullmatch(rf"(.+?) {word} (.*)", text, re.I | re.S)
    if found:
        return found[1], found[2]
    first, _, rest = text.partition(" ")
    return (first, rest) if word == "to" or times.is_phrase(rest) else (text, "")
