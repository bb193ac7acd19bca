import re
from collections.abc import Sequence
from datetime import date

import core
from core import when
from core.api.matching import NoMatch, leading, matches, mentions
from core.base.text import literal
from core.module import Args, action, command, panel, tool
from core.panels import Block, Entry

from . import views
from .tracker import Tracker, split_target

_VAGUE = re.compile(r".{1,2}|[\d.:]+\w*|for|and|get|take|make|with|day|time|minutes?|before|after")
_PRESENT = {"ran": "run", "swam": "swim", "drank": "drink", "slept": "sleep", "wrote": "write"}
_PAST = re.compile(rf"\b(?:{'|'.join(_PRESENT)})\b")


class Habits(core.module.Module):
    """Daily and weekly habits, with check-ins and streaks that forgive a miss."""

    default_on = True
    on_demand = True
    hints = (
        "habits?|streaks?|in a row|consistent(?:ly)?|heat ?map|check(?:ed)?[ -](?:me )?ins?",
        r"(?:\w+ times|once|twice|\dx|\w+ days) (?:a|per|each) week",
        r"(?:start|stop|help me|want to|like to) (?:keep(?:ing)? )?track(?:ing)?|track my",
        r"(?:want|like|trying|going) to (?:\w+ ){1,6}(?:daily|every (?:day|morning|night))",
    )

    async def on_ready(self) -> None:
        self._tracker = Tracker(self)

    async def on_hint(self, text: str) -> bool:
        # One telling word of a name is enough: "had my water" is about "drink water".
        names = self._tracker.names().values()
        words = [w for name in names for w in name.lower().split() if not _VAGUE.fullmatch(w)]
        return mentions(_PAST.sub(lambda verb: _PRESENT[verb[0]], text.lower()), [*names, *words])

    @action
    @tool
    async def add(self, name: str, per_week: int = 7) -> str:
        """Start a habit. 7 is daily."""
        return self._tracker.add(name, per_week)

    @action
    @tool
    async def check(self, habit: str, day: str = "", done: bool = True) -> str:
        """Record that it was done, today or earlier."""
        return self._tracker.check(habit, day, done)

    async def show(self) -> str:
        """List habits and streaks."""
        return views.overview(self._tracker.all(), self.manager.now().date())

    @action
    @tool
    async def change(self, habit: str, name: str = "", per_week: int | None = None) -> str:
        """Edit a habit."""
        return self._tracker.change(habit, name, per_week)

    @action
    @tool
    async def delete(self, habit: str) -> str:
        """Delete a habit."""
        return self._tracker.delete(habit)

    @command(
        "habit",
        {
            "": "Show your habits and streaks.",
            "add NAME [N times a week]": "Start a habit. It is daily unless you say otherwise.",
            "NAME [DAY]": "Check in, for today or a day such as `yesterday`.",
            "uncheck NAME [DAY]": "Take a check-in back.",
            "show NAME": "Show its heat map.",
            "NAME N times a week": "Change how often.",
            "rename NAME to NEW": "Rename a habit.",
            "delete NAME": "Delete a habit.",
        },
        choices=lambda self, words: self._tracker.names().values() if len(words) < 2 else (),
    )
    async def habit(self, args: Args) -> str:
        tracker, names = self._tracker, self._tracker.names()
        verb, rest = "".join(args[:1]).lower(), args.after(1)
        if matches(leading(args.text, names)[0], names, loosely=False):
            verb = "a habit's own name"
        match verb:
            case "" | "list" | "show" if not rest:
                return await self.show()
            case "show":
                return views.history(tracker.find(rest), self.manager.now().date())
            case "add" | "new" | "start":
                receipt = tracker.add(rest, None)
            case "done" | "did" | "check" | "tick":
                receipt = tracker.check(*self._name_and_day(re.sub(r"(?i)^in\s+", "", rest)))
            case "uncheck" | "untick" | "undo":
                receipt = tracker.check(*self._name_and_day(rest), done=False)
            case "rename":
                name, new = leading(rest, names)
                name, new = (
                    (name, new[3:]) if new.startswith("to ") else rest.partition(" to ")[::2]
                )
                receipt = tracker.change(name, new)
            case "delete" | "remove":
                receipt = tracker.delete(rest)
            case _:
                receipt = self._without_verb(args.text)
        return literal(receipt)

    def _without_verb(self, text: str) -> str:
        """A check-in, or with "3 times a week" a new habit or a new target."""
        tracker, (name, per_week) = self._tracker, split_target(text)
        if per_week is None:
            try:
                return tracker.check(*self._name_and_day(text))
            except NoMatch as error:
                raise NoMatch(f"{error} `/habit add NAME` starts a new one.") from None
        if matches(name, tracker.names(), prefixes=False):
            return tracker.change(name, per_week=per_week)
        return tracker.add(name, per_week)

    def _name_and_day(self, text: str) -> tuple[str, str]:
        names = self._tracker.names()
        if matches(text, names):
            return text, ""
        text = re.sub(r"(?i) done\b", "", text)
        name, day = leading(text, names)
        rest, said = when.extract(text, self.manager.now(), backward=True)
        if said and not said.repeat and matches(rest, names):
            return rest, said.start.date().isoformat()
        return (name, day) if matches(name, names) else (rest, "")

    async def on_today(self, day: date) -> Sequence[Entry]:
        return views.entries(self._tracker.all(), day, self.manager.now().date())

    @panel("Habits", "repeat", order=45)
    async def screen(self, query: dict[str, str]) -> list[Block]:
        return views.screen(self._tracker.all(), self.manager.now().date())
