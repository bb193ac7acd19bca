import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import core
from core.api.matching import leading, matches, mentions
from core.base.text import literal
from core.module import Args, Timer, action, command, panel, tool
from core.panels import Block, Entry

from . import focus as focusing
from . import views
from .guide import Guide, bare
from .routine import split_steps

_MOVING_ON = re.compile(
    r"(?i)\b(?:next|done|did (?:it|that)|finished|skip|back|stop|ok(?:ay)?|where was i|now what)\b"
)


class Routines(core.module.Module):
    """Routines that lead you through their steps one at a time, and a focus timer."""

    default_on = True
    on_demand = True
    hints = (
        "routines?|rituals?|(?:next|this|that|last|previous|which|what) step|where was i",
        "focus(?:ing)?|pomodoro|concentrate|deep work|(?:work|study) (?:session|sprint|timer)",
        "(?:walk|take|guide|lead) me through my|get(?:ting)? ready|take a break|time me",
    )
    settings = {
        "focus_minutes": {
            "type": "integer",
            "default": 25,
            "min": 1,
            "max": 720,
            "live": True,
            "description": "How long /focus runs unless you say otherwise.",
        },
        "break_minutes": {
            "type": "integer",
            "default": 5,
            "min": 1,
            "max": 120,
            "live": True,
            "description": "How long the break after it is.",
        },
    }

    async def on_ready(self) -> None:
        self._guide = Guide(self)
        self._focus = focusing.Focus(self)

    async def on_hint(self, text: str) -> bool:
        if _MOVING_ON.search(text) and self._guide.current():
            return True
        # "Good morning" does not ask for the routine called morning.
        text = re.sub(r"(?i)\b(?:good|this|tomorrow|yesterday|last|every|the) \w+", "", text)
        return mentions(text, self._guide.names().values())

    async def save(self, name: str, steps: list[str] | None = None, schedule: str = "") -> str:
        """Make or change a routine. "shower 10m" is a timed step."""
        texts = split_steps(steps[0]) if steps and len(steps) == 1 else steps
        return self._guide.save(name, texts or [], schedule)

    async def run(
        self, action: Literal["start", "next", "back", "restart", "stop"], routine: str = ""
    ) -> str:
        """Go through one, a step at a time."""
        if action in ("start", "restart"):
            return self._guide.start(routine, afresh=action == "restart")
        if action == "stop":
            return self._guide.stop(routine)
        return self._guide.advance(routine, 1 if action == "next" else -1)

    async def show(self, routine: str = "") -> str:
        """List routines, or one's steps."""
        if routine.strip():
            return views.steps(self._guide.find(routine))
        parts = self._position(), views.overview(self._guide), literal(self._focus.status())
        return "\n\n".join(filter(None, parts))

    @action
    @tool
    async def delete(self, routine: str) -> str:
        """Delete a routine."""
        return self._guide.delete(routine)

    @action
    @tool
    async def focus(self, minutes: int | None = None, on: str = "") -> str:
        """Start a focus timer. 0 minutes stops it."""
        if minutes == 0:
            return self._focus.stop()
        if minutes is not None and not 0 < minutes <= 720:
            raise core.UserError("A stretch of focus takes 1 to 720 minutes.")
        return self._focus.start(timedelta(minutes=minutes) if minutes else None, on)

    def _position(self) -> str:
        if not (routine := self._guide.current()):
            return ""
        return f"**{literal(str(routine.step))}** · {literal(views.where(self._guide, routine))}"

    @command(
        "routine",
        {
            "": "Show the step you are at, or your routines.",
            "add NAME: STEP, STEP": "Make a routine or replace its steps. `shower 10m` is timed.",
            "NAME": "Start a routine, or go on where you left it.",
            "next": "Go to the next step. There are also `back`, `restart` and `stop`.",
            "schedule NAME WHEN": "Have it start by itself: `every weekday at 7:30`, or `off`.",
            "show NAME": "Show its steps.",
            "rename NAME to NEW": "Rename a routine.",
            "delete NAME": "Delete a routine.",
        },
        choices=lambda self, words: self._guide.names().values() if len(words) < 2 else (),
    )
    async def routine(self, args: Args) -> str:
        guide, names = self._guide, self._guide.names()
        verb, rest = "".join(args[:1]).lower(), args.after(1)
        if matches(args.text, names, loosely=False) and rest:
            verb = "a routine's own name"
        match verb:
            case "":
                position = self._position()
                return f"{position}\n\n{views.NEXT_HINT}" if position else views.overview(guide)
            case "list" | "show":
                return await self.show(rest)
            case "add" | "new" | "create" | "edit":
                return self._define(rest)
            case "next" | "done" | "skip":
                button = re.fullmatch(r"(#\d+) (\d{1,3})", rest)
                name, step = (button[1], int(button[2])) if button else (rest, None)
                return literal(guide.advance(name, step=step))
            case "back":
                return literal(guide.advance(rest, -1))
            case "stop":
                return literal(guide.stop(rest))
            case "schedule":
                name, phrase = leading(rest, names)
                phrase = re.sub(r"(?i)^routine\s+", "", phrase)
                if not phrase:
                    raise core.UserError("When? `/routine schedule morning every day at 7:30`")
                return literal(guide.save(name, [], phrase))
            case "rename":
                name, _, new = rest.rpartition(" to ")
                return literal(guide.save(f"#{guide.find(name).id}", [], new_name=new))
            case "delete" | "remove":
                return literal(guide.delete(rest))
            case "start" | "resume" | "restart":
                receipt = guide.start(rest, afresh=verb == "restart")
            case _ if re.search(r":\s|\n", args.text):
                return self._define(args.text)
            case _:
                receipt = guide.start(args.text)
        return f"{literal(receipt)}\n\n{views.NEXT_HINT}"

    def _define(self, text: str) -> str:
        name, steps = [*re.split(r":(?!\d)|\n", text, maxsplit=1), ""][:2]
        return literal(self._guide.save(name, split_steps(steps)))

    @command(
        "focus",
        {
            "[LENGTH] [on WHAT]": "Start a focus timer, with a nudge to take a break after it.",
            "stop": "Stop the timer.",
        },
    )
    async def focus_command(self, args: Args) -> str:
        if args.text.lower() in ("stop", "off", "cancel", "done", "end"):
            return self._focus.stop()
        if args.text.lower() in ("pause", "resume", "break", "help"):
            raise core.UserError("`/focus stop` ends the timer, and `/focus 10m` starts a new one.")
        if args.text.lower() == "status" or (not args and self._focus.working):
            return literal(self._focus.status()) or "No focus timer is running."
        words = args.after(1) if "".join(args[:1]).lower() == "start" else args.text
        return literal(self._focus.start(*focusing.read(words, self.manager.now())))

    async def on_timer(self, timer: Timer) -> None:
        (self._focus if timer.key == focusing.KEY else self._guide).wake(timer)

    async def on_today(self, day: date) -> Sequence[Entry]:
        return views.entries(self._guide, self._focus, day)

    @panel("Routines", "flag", order=46)
    async def screen(self, query: dict[str, str]) -> list[Block]:
        return views.screen(self._guide, self._focus, self.config["focus_minutes"])

    @action
    async def edit(self, name: str, steps: str, schedule: str = "", routine: str = "") -> str:
        if not routine:
            if matches(bare(name), self._guide.names(), loosely=False):
                raise core.UserError(f"There is already a routine called {literal(name)}.")
            return self._guide.save(name, steps.splitlines(), schedule)
        # Read again, "every other week" would count from today.
        repeat = self._guide.find(routine).repeat
        schedule = "" if repeat and schedule == repeat.describe() else schedule.strip() or "off"
        return self._guide.save(routine, steps.splitlines(), schedule, name)

    @action
    async def start(self, routine: str, afresh: bool = False) -> str:
        return self._guide.start(routine, afresh)

    @action
    async def advance(self, routine: str, step: int, by: int = 1) -> str:
        return self._guide.advance(routine, by, step)

    @action
    async def halt(self, routine: str) -> str:
        return self._guide.stop(routine)
