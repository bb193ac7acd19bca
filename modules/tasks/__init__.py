from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import core
from core.api.matching import mentions, tidy
from core.base.text import literal
from core.module import Args, Button, Timer, action, command, panel, tool
from core.panels import Block, Entry

from . import agenda, typed, views
from .board import MAX_TITLE, OPEN, Board
from .task import Task, read, read_due, read_estimate, read_priority


class Tasks(core.module.Module):
    """Things to do, with due dates in your own words, subtasks and repeats."""

    default_on = True
    on_demand = True
    hints = (
        "(?:sub)?tasks?|to-?dos?|to do list|chores?|errands?|overdue|due(?! to)|deadlines?|backlog",
        "priorit(?:y|ies|i[sz]e)|urgent|postpone|reschedule|defer|put off|reopen|estimate",
        r"(?:push|move|bump) (?:\w+ ){1,5}(?:back|to \w+day|to tomorrow|to next)|into steps",
        r"(?:left|still|else|have|need) to (?:do|get done)|what(?:'s| is) (?:left|pending|open)",
        "on my plate|outstanding|(?:behind|late) on|should i (?:work on|tackle|start with)",
        r"(?:no longer|don'?t) (?:need|have) to|not done|(?:didn'?t|haven'?t) (?:\w+ )?finish\w*",
    )
    settings = {
        "nudge": {
            "default": True,
            "live": True,
            "description": "Send a message when a task's time of day comes.",
        }
    }

    async def on_ready(self) -> None:
        self._board = Board(self)

    async def on_hint(self, text: str) -> bool:
        # A title's last word is mostly what it is about: "call the dentist", "do the taxes".
        # The plus keeps SQLite from sorting every open task by way of an index.
        latest = self._board.select("+done IS NULL", order="id DESC", limit=50)
        return mentions(text, [task.title.split()[-1] for task in latest])

    @tool(direct=True)
    async def add(
        self, title: str, due: str = "", priority: str = "", estimate: str = "", parent: str = ""
    ) -> str:
        """Add a to-do. Give due in the user's words."""
        now, title = self.manager.now(), tidy(title, "A task", MAX_TITLE)
        columns, question = ({"title": title}, "") if due.strip() else read(title, now)
        columns |= self._columns(due, priority, estimate)
        return self._board.add(columns, parent, question)

    @action
    @tool(direct=True)
    async def done(self, task: str) -> str:
        """Finish a to-do."""
        return self._board.finish([task])

    async def show(self, words: str = "") -> str:
        """List or search open to-dos."""
        # Small models search for "my tasks", and would tell the user that there are none.
        return views.listing(self._board, words, or_all=True)

    async def change(
        self, task: str, title: str = "", due: str = "", priority: str = "", estimate: str = ""
    ) -> str:
        """Edit a to-do. due can repeat, or be "none"."""
        columns = self._columns(due, priority, estimate, self._board.find(task))
        return self._board.change(task, columns | ({"title": title} if title.strip() else {}))

    @action
    @tool
    async def reopen(self, task: str) -> str:
        """Mark as not done."""
        return self._board.reopen(task)

    @action
    @tool
    async def delete(self, task: str) -> str:
        """Delete a to-do."""
        return self._board.delete(task)

    def _columns(
        self, due: str, priority: str, estimate: str, task: Task | None = None
    ) -> dict[str, Any]:
        """Small models send what they do not mean to change as empty text."""
        columns = read_due(due, self.manager.now(), task) if due.strip() else {}
        if priority.strip():
            columns["priority"] = read_priority(priority)
        if estimate.strip():
            columns["minutes"] = read_estimate(estimate)
        return columns

    @command(
        "todo",
        {
            "": "Show your open tasks. `all` shows more of them.",
            "TEXT": "Add a task, such as `call the dentist friday`. `!` makes it important, "
            "and `~15m` is an estimate.",
            "done TASK": "Finish a task, by number or title. `reopen` takes that back.",
            "sub TASK: STEP": "Add a subtask.",
            "move TASK to WHEN": "Change when it is due. `someday` takes the date off.",
            "edit NUMBER CHANGES": "Change the date, priority or estimate: `edit 3 !low ~1h`.",
            "rename TASK to TITLE": "Change its title.",
            "delete TASK": "Delete a task.",
            "search WORDS": "Find open tasks.",
            "fresh": "Take the date off everything that was carried over.",
        },
    )
    async def todo(self, args: Args) -> str:
        return typed.run(self._board, args)

    async def on_timer(self, timer: Timer) -> None:
        today = self.manager.now().date().isoformat()
        with self.store.db.transaction():
            self.timers.cancel(timer.key)
            # From an earlier day it has been carried over, and needs no message.
            due = self._board.select(f"{OPEN} AND id = ? AND due = ?", (int(timer.key), today))
            for task in due if self.config["nudge"] else ():
                buttons = [
                    Button("Done", f"/todo done #{task.id}"),
                    Button("Tomorrow", f"/todo move #{task.id} to tomorrow {task.at}"),
                ]
                self.manager.channel.announce(f"{task.at}: {literal(task.title)}", buttons=buttons)

    async def on_today(self, day: date) -> Sequence[Entry]:
        return agenda.entries(self._board, day)

    @panel("Tasks", "check", order=20)
    async def screen(self, query: dict[str, str]) -> list[Block]:
        return views.screen(self._board, query)

    @action
    async def capture(self, text: str, parent: str = "") -> str:
        return self._board.capture(text.strip(), parent)

    @action
    async def edit(
        self, task: str, title: str, due: str = "", priority: str = "", estimate: str = ""
    ) -> str:
        return await self.change(task, title, due, priority, estimate.strip() or "none")

    @action
    async def postpone(self, task: str) -> str:
        tomorrow = self.manager.now().date() + timedelta(1)
        return self._board.change(task, {"due": tomorrow.isoformat()})

    @action
    async def set_aside(self) -> str:
        return self._board.set_aside()
