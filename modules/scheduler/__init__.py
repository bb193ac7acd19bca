from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

import core
from core import when as times
from core.base.text import literal
from core.module import (
    Args,
    Ask,
    Refuse,
    Timer,
    ToolCall,
    Turn,
    action,
    command,
    panel,
    route,
    tool,
)
from core.panels import Block, Entry, Request
from core.turn import OWNER

from . import moving, quiet, typed
from .book import Book, Maker
from .delivery import Delivery
from .desk import Desk
from .runner import Runner
from .views import HERE, Views

_DELETE = ("delete", "cancel", "remove", "rm", "stop")


class Scheduler(core.module.Module):
    """Reminders that arrive without the model, and tasks that the model runs on a schedule."""

    default_on = True
    guests = True
    on_demand = True
    hints = (
        "(?<!a )(?:reminder|alarm|timer)s?|remind me (?:again|later)|more minutes",
        "snooze|(?:stop|quit|no longer|don'?t) (?:remind|nagg?|ping)(?:ing)?",
        "reminding me|put (?:it|that) off",
        "(?:scheduled|recurring|automatic|background) (?:tasks?|jobs?)|cron(?: ?jobs?)?|scheduled",
        r"(?:every|each) (?:\w+ )?(?:\w*days?|morning|evening|night|week|month|hours?|minutes)",
        "daily|nightly|hourly|weekly|weekdays|mornings|(?:mon|tues|wednes|thurs|fri|satur|sun)days",
        "and (?:tell me|let me know|report back|message me)",
        r"(?:tomorrow|tonight|later|at \d[\d:]*(?: ?[ap]m)?|in \w+ (?:hours?|minutes)),? "
        "(?:check|look|search|summari[sz]e|send me|tell me|run|fetch)",
    )
    settings = {
        "quiet_hours": {
            "default": "",
            "live": True,
            "description": "Hours in which your reminders wait, such as 22:00-07:00.",
        },
        "default_hour": {
            "type": "integer",
            "default": 9,
            "min": 0,
            "max": 23,
            "live": True,
            "description": "The hour of a reminder that names only a day.",
        },
        "snooze_minutes": {
            "type": "integer",
            "default": 10,
            "min": 1,
            "max": 1440,
            "live": True,
            "description": "How long a snooze lasts unless you say.",
        },
        "nag_minutes": {
            "default": 10,
            "min": 1,
            "live": True,
            "description": "The time between nags unless you say.",
        },
        "nag_channels": {
            "default": [],
            "live": True,
            "description": "The channels that a nag moves on to. Empty: all that are running.",
        },
        "task_minutes": {
            "default": 20,
            "min": 0.001,
            "live": True,
            "description": "How long a scheduled task may run.",
        },
    }

    async def on_ready(self) -> None:
        self._book = book = Book(self)
        self._delivery = Delivery(self, book)
        self._runner = Runner(self, book, self._delivery)
        self._desk = Desk(self, book, self._delivery)
        self._views = Views(self.manager, book, self._desk)
        self._delivery.follow_zone()
        self.cleanup.callback(self.manager.bus.watch(self._on_news))

    def _on_news(self, topic: str, _: object) -> None:
        if topic == "settings":
            self._delivery.follow_zone()
        elif topic == "change":
            self._runner.stop_deleted()

    async def on_background(self) -> None:
        if self.manager.launch.mode == "serve":
            self._book.forget_old(self.manager.clock.time())
            await self._runner.serve()

    async def on_timer(self, timer: Timer) -> None:
        self._delivery.fire(timer)
        self._runner.wake()

    async def on_undo(self) -> None:
        self._delivery.drop_served()

    async def on_today(self, day: date) -> list[Entry]:
        return self._views.entries(day)

    async def on_doctor(self) -> Sequence[tuple[bool, str]]:
        try:
            quiet.hours(self.config["quiet_hours"])
        except core.UserError as error:
            return [(False, str(error))]
        return []

    # Tools

    @tool(direct=True)
    async def remind(self, text: str, when: str, channel: str = "", nag: bool = False) -> str:
        """Set a reminder. when: as the user said it."""
        channel, remark = self._desk.guessed_channel(channel)
        wish = typed.Wish(text, times.parse(when, self.manager.now()), channel, 0 if nag else None)
        return self._desk.add(wish, self._desk.maker()) + remark

    async def task(
        self, prompt: str, when: str, channel: str = "", allow: list[str] | None = None
    ) -> str:
        """Schedule work for yourself, once or repeating. allow: tools that need approval."""
        moment = times.parse(when, self.manager.now())
        channel, remark = self._desk.guessed_channel(channel)
        wish = typed.Wish(prompt, moment, channel, allow=tuple(allow or ()))
        return self._desk.add(wish, await self._model_as_maker(), task=True) + remark

    async def show(self) -> str:
        """List reminders and scheduled tasks."""
        return self._views.listing()

    async def change(
        self,
        action: Literal["done", "snooze", "edit", "pause", "resume", "delete"],
        reminder: str = "",
        when: str = "",
        text: str = "",
    ) -> str:
        """Change one, by id or words."""
        if action == "edit":
            if not (when or text):
                raise core.UserError("Give a new `when` or `text`.")
            return self._desk.edit(reminder, await self._model_as_maker(), text, when)
        if action == "snooze":
            return self._desk.snooze(reminder, when)
        return str(getattr(self._desk, action)(reminder))

    async def before_tool(self, call: ToolCall) -> Ask | Refuse | None:
        """A task runs with nobody watching, so its rights are settled when it is scheduled."""
        if call.name == "scheduler_change" and call.arguments["action"] in (
            "edit",
            "snooze",
            "resume",
        ):
            try:
                if not self._desk.find(call.arguments.get("reminder", "")).reminder.task:
                    return None
            except core.UserError:
                return None  # the tool says what is wrong
        elif call.name != "scheduler_task":
            return None
        if self._runner.is_running(self.turn):
            return Refuse("A scheduled task cannot schedule tasks.")
        if call.arguments.get("allow"):
            return Ask("The task could then use the tools in `allow` unasked.", every_time=True)
        if not self.turn.private:
            return None  # it will run with no more than this turn's rights
        return self.manager.agent.approvals.risk(self.turn, "This schedules work for the model.")

    async def _model_as_maker(self) -> Maker:
        """With no more tools than this turn has."""
        turn: Turn | None = self.turn
        while turn and turn.options.tools is None:
            turn = turn.parent
        prompter, names = self.manager.agent.prompter, None
        if turn:
            tools = await prompter.tools(self.turn, prompter.serving(self.turn))
            names = tuple(each.name for each in tools)
        return self._desk.maker(names, by_model=True)

    # Commands

    @command(
        "remind",
        "Set a reminder. Add “via telegram”, “, nag me” or “, urgent” if you like.",
        usage="WHEN to TEXT",
    )
    async def remind_command(self, args: Args) -> str:
        return literal(await self.capture(args.text))

    @command(
        "schedule",
        "Have the model do something later, or regularly. `--allow TOOL` approves a tool for it.",
        usage="WHEN, TASK",
    )
    async def schedule_command(self, args: Args) -> str:
        return literal(await self.capture_task(args.text))

    @command(
        "reminders",
        {
            "": "List your reminders and scheduled tasks.",
            "move ID WHEN": "Give one another time.",
            "edit ID TEXT": "Give one other words.",
            "skip ID": "Leave out its next time.",
            "pause ID": "Pause one. `resume` starts it again.",
            "run ID": "Send or run one now.",
            "nag ID": "Switch nagging on or off.",
            "urgent ID": "Let it through in quiet hours, or no longer.",
            "delete ID": "Delete one.",
        },
    )
    async def reminders_command(self, args: Args) -> str:
        desk, verb, rest = self._desk, "".join(args[:1]).lower(), args.after(1)
        if verb in ("", "list", "all"):
            return self._views.listing()
        if verb in ("move", "edit") and len(args) > 2:
            which, new = (verb == "move" and times.split_move(rest)) or (args[1], args.after(2))
            receipt = desk.edit(which, desk.maker(), *((new, "") if verb == "edit" else ("", new)))
        elif verb in ("nag", "urgent") and rest:
            receipt = desk.switch(rest, **{verb: not getattr(desk.find(rest).reminder, verb)})
        elif verb == "skip":
            receipt = desk.done(rest, ahead=True)
        elif verb in ("pause", "resume", "run", *_DELETE):
            receipt = await getattr(self, "delete" if verb in _DELETE else verb)(rest)
        else:
            raise core.UserError(
                "Try `/reminders`, `/reminders move 3 tomorrow 9am` or `/reminders delete 3`. "
                "`/help reminders` has the rest."
            )
        return literal(receipt)

    @command("snooze", "Put off the latest reminder, or one that you name.", usage="[#ID] [TIME]")
    async def snooze_command(self, args: Args) -> str:
        waiting = {each.reminder.id: each.waiting for each in self._desk.mine()}
        which, phrase = typed.read_snooze(args.text, list(filter(waiting.get, waiting)), waiting)
        return literal(self._desk.snooze(which, phrase))

    @command("done", "Tick off the latest reminder, or one that you name.", usage="[ID]")
    async def done_command(self, args: Args) -> str:
        return literal(self._desk.done(args.text))

    # The panel and HTTP

    @route("GET", "/v1/reminders")
    async def upcoming(self, request: Request) -> dict[str, Any]:
        local = self.manager.local
        reminders = [
            {"id": each.reminder.id, "text": each.reminder.text, "next": moment}
            for each in self._book.all(OWNER)
            if (moment := each.next and local(each.next).isoformat(timespec="seconds"))
        ]
        return {"reminders": reminders}

    @panel("Reminders", "bell", order=25)
    async def screen(self, query: dict[str, str]) -> list[Block]:
        return self._views.screen(query)

    @action
    async def capture(self, text: str) -> str:
        wish = self._wish(text, "/remind in 20 minutes to stretch")
        return self._desk.add(wish, self._desk.maker())

    @action
    async def capture_task(self, text: str) -> str:
        wish = self._wish(text, "/schedule every weekday at 7, summarise my day")
        return self._desk.add(wish, self._desk.maker(self.turn.options.tools), task=True)

    def _wish(self, text: str, example: str) -> typed.Wish:
        names = [slot.name for slot in self.manager.plugins.all("channel")]
        channels = {name: self._delivery.is_on(name) for name in names}
        return typed.read(text, self.manager.now(), channels, example)

    @action
    async def edit(
        self,
        reminder: str,
        text: str = "",
        when: str = "",
        channel: str | None = None,
        nag: bool | None = None,
        urgent: bool | None = None,
    ) -> str:
        desk, old = self._desk, self._desk.find(reminder).reminder
        with self.undoable() as change:
            receipt = desk.edit(
                reminder, desk.maker(), text, when, "" if channel == HERE else channel
            )
            if nag not in (None, bool(old.nag)) or urgent not in (None, old.urgent):
                receipt = change.label = desk.switch(reminder, nag, urgent)
        return receipt

    @action
    async def tick(self, reminder: str, at: float = 0) -> str:
        timer = self._desk.find(reminder).regular
        return self._desk.done(reminder, ahead=bool(timer and timer.due == at))

    @action
    async def untick(self, reminder: str, at: float) -> str:
        return self._desk.reopen(reminder, at)

    @action
    async def nap(self, reminder: str) -> str:
        return self._desk.snooze(reminder)

    @action
    async def pause(self, reminder: str) -> str:
        return self._desk.pause(reminder)

    @action
    async def resume(self, reminder: str) -> str:
        return self._desk.resume(reminder)

    @action
    async def run(self, reminder: str) -> str:
        receipt = self._desk.run(reminder)
        self._runner.wake()
        return receipt

    @action
    async def delete(self, reminder: str) -> str:
        return self._desk.delete(reminder)

    @action
    async def delete_any(self, id: int) -> str:
        if not (reminder := self._book.get(id)):
            raise core.UserError("That is already gone.")
        with self.undoable(f"Deleted someone else's {reminder.noun} #{id}") as change:
            self._book.delete(id)
        return change.label

    # A record has `ref`, `text` and `next` (ISO; without an offset, in Wick's zone), and perhaps
    # `repeat` (a phrase: "every 10800 seconds", "every weekday at 07:30", "every 2 weeks"; it
    # counts from `next`), `task` (the text is a prompt for the model), `channel` and `paused`.
    # A repeating one that is overdue goes on from now, an overdue reminder arrives late, and an
    # overdue one-off task is paused. One bad record raises UserError, and nothing is added.
    # Gives the numbers `added` and `known`.
    @action
    async def bring_in(
        self, records: list[dict[str, Any]], dry_run: bool = False
    ) -> dict[str, int]:
        return moving.bring_in(self, self._book, self._desk.maker(), records, dry_run)
