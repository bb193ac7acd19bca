"""The tasks. Each change is undoable and returns its receipt."""

import json
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from core import UserError, when
from core.api.matching import matches, only, pick, tidy
from core.base.text import count, literal
from core.data.database import Params
from core.module import Module

from .task import Task, dating, line, read

MAX_TITLE, MAX_LINES, MAX_SUBTASKS = 1000, 200, 200

STEPS = [
    """
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        parent INTEGER REFERENCES tasks ON DELETE CASCADE,
        due TEXT,
        at TEXT,
        repeat TEXT,
        priority INTEGER NOT NULL DEFAULT 0,
        minutes INTEGER,
        done REAL,
        follows INTEGER
    );
    CREATE INDEX tasks_due ON tasks (done, due);
    CREATE INDEX tasks_parent ON tasks (parent) WHERE parent IS NOT NULL;
    CREATE INDEX tasks_follows ON tasks (follows) WHERE follows IS NOT NULL;
    """
]
# Finishing a task puts its subtasks away untouched, so reopening it loses nothing.
OPEN = (
    "done IS NULL AND (parent IS NULL OR "
    "(SELECT done FROM tasks above WHERE above.id = tasks.parent) IS NULL)"
)
_BULLET = re.compile(r"(\s*)(?:(?:[-*•]|\d{1,3}[.)])\s+)?(?:\[ ?\]\s*)?")


class Board:
    def __init__(self, module: Module) -> None:
        self._db = module.store.migrate(STEPS, undoable=["tasks"])
        self._undoable = module.undoable
        self._timers = module.timers
        self.now = module.manager.now

    def select(
        self, where: str, params: Params = (), order: str = "id", limit: int = -1
    ) -> list[Task]:
        sql = f"SELECT * FROM tasks WHERE {where} ORDER BY {order} LIMIT {limit}"
        return list(map(Task._make, self._db.query(sql, params)))

    def total(self, where: str, params: Params = ()) -> int:
        return int(self._db.query(f"SELECT count(*) FROM tasks WHERE {where}", params)[0][0])

    def titles(self, where: str = OPEN) -> dict[int, str]:
        # One row, since thousands of them would wake the garbage collector.
        sql = f"SELECT json_group_object(id, title) FROM tasks WHERE {where}"
        titles = json.loads(self._db.query(sql)[0][0])
        return {id: titles[str(id)] for id in sorted(map(int, titles))}

    def get(self, id: int) -> Task:
        return self.select("id = ?", (id,))[0]

    def subtasks(self, task: Task) -> list[Task]:
        return self.select("parent = ?", (task.id,))

    def find(self, wanted: str, finished: bool = False) -> Task:
        """Looks among the open tasks first or, with `finished`, among the others."""
        groups = (f"NOT ({OPEN})", OPEN) if finished else (OPEN, f"NOT ({OPEN})")
        for where in groups:
            titles = self.titles(where)
            if found := matches(wanted, titles):
                # Of a repeating task's finished turns, the latest is meant.
                if where != OPEN and len({titles[id] for id in found}) == 1:
                    found = [max(found)]
                now, shown = self.now(), {id: titles[id] for id in found}
                shown |= {id: line(self.get(id), now).partition(" ")[2] for id in found[:10]}
                return self.get(only(wanted, shown, "task"))
        return self.get(pick(wanted, self.titles(groups[0]), "task"))

    def add(self, columns: dict[str, Any], parent: str = "", question: str = "") -> str:
        with self._undoable() as change:
            above = self.find(parent) if parent.strip() else None
            change.label = self._receipt(self._insert(columns, above), question)
        return change.label

    def capture(self, text: str, parent: str = "") -> str:
        """A task for each line. An indented line is a subtask of the one above."""
        lines = [entry for entry in text.splitlines() if entry.strip().strip("-*•")]
        if not 0 < len(lines) <= MAX_LINES:
            raise UserError(f"Write 1 to {MAX_LINES} tasks, one on each line.")
        with self._undoable() as change:
            above = self.find(parent) if parent.strip() else None
            last, added, questions = above, [], []
            for entry in lines:
                bullet = _BULLET.match(entry)
                assert bullet  # every part of it is optional
                words = tidy(entry[bullet.end() :], "A task", MAX_TITLE)
                columns, question = read(words, self.now())
                if not columns["title"]:
                    raise UserError("What is the task? For example: `/todo call mum friday`")
                last = self._insert(columns, last if bullet[1] else above)
                added.append(last)
                questions += [f"#{last.id} has no date yet. {question}"] if question else []
            if len(added) == 1:
                change.label = self._receipt(added[0], question)
            else:
                span = f"Added {len(added)} tasks, #{added[0].id} to #{added[-1].id}"
                change.label = ". ".join([span, *questions[:3]])
        return change.label

    def finish(self, wanted: Sequence[str]) -> str:
        with self._undoable() as change:
            change.label = ". ".join([self._finish(self.find(each)) for each in wanted])
        return change.label

    def reopen(self, wanted: str) -> str:
        task = self.find(wanted, finished=True)
        if task.done is None:
            raise UserError(f"#{task.id} {literal(task.title)} is not finished.")
        with self._undoable(f"Reopened #{task.id} {task.title}") as change:
            repeat = None
            for coming in self.select("follows = ? AND done IS NULL", (task.id,)):
                repeat = coming.repeat
                self._remove(coming)
            self._update(task, {"done": None, "repeat": repeat})
        return change.label

    def change(self, wanted: str, columns: dict[str, Any]) -> str:
        if not columns:
            raise UserError("Say what to change: the title, due date, priority or estimate.")
        with self._undoable() as change:
            if (task := self.find(wanted)).done is not None:
                raise UserError(f"#{task.id} {literal(task.title)} is done. Reopen it first.")
            task = self._update(task, columns)
            change.label = f"Changed {line(task, self.now())}"
        return change.label

    def delete(self, wanted: str) -> str:
        with self._undoable() as change:
            task = self.find(wanted)
            below = len(self.subtasks(task))
            self._remove(task)
            change.label = f"Deleted #{task.id} {task.title}"
            change.label += f" and its {count(below, 'subtask')}" if below else ""
        return change.label

    def set_aside(self) -> str:
        """A fresh start: what was carried over loses its date, and nothing is deleted."""
        with self._undoable() as change:
            today = self.now().date().isoformat()
            late = self.select(f"{OPEN} AND due < ? AND repeat IS NULL", (today,))
            if not late:
                raise UserError("Nothing is carried over.")
            for task in late:
                self._update(task, {"due": None, "at": None})
            change.label = f"Moved {count(len(late), 'carried-over task')} to Any time"
        return change.label

    def _receipt(self, task: Task, question: str) -> str:
        under = f" (under {self.get(task.parent).title})" if task.parent else ""
        undated = f". It has no date yet. {question}" if question else ""
        return f"Added {line(task, self.now())}{under}{undated}"

    def _finish(self, task: Task) -> str:
        if task.done is not None:
            raise UserError(f"#{task.id} {literal(task.title)} is already done.")
        now = self.now()
        self._update(task, {"done": now.timestamp(), "repeat": None})
        receipt = f"Done: {task.title}"
        if coming := self._next_turn(task):
            due = coming.moment(now) or now
            return f"{receipt}. It comes back {when.describe(due, now, bool(coming.at))}"
        if task.parent and not self.total("parent = ? AND done IS NULL", (task.parent,)):
            return f"{receipt}. That was the last step of {self.get(task.parent).title}"
        return receipt

    def _next_turn(self, task: Task) -> Task | None:
        """A fresh copy of a repeating task. Turns that were missed are not owed."""
        now = self.now()
        if not task.repeat or not (due := task.moment(now)):
            return None
        repeat = when.Repeat.load(task.repeat)
        if not (start := repeat.after(max(due, now, key=lambda moment: moment.timestamp()))):
            return None
        timed = bool(repeat.times) or repeat.unit in ("second", "cron")
        coming = self._insert({**_kept(task), **dating(start, timed, repeat), "follows": task.id})
        for step in self.subtasks(task):
            moved = step.moment(now)
            shift = timedelta((start.date() - due.date()).days)
            dates = dating(moved + shift, bool(step.at), None) if moved else {}
            self._insert({**_kept(step), **dates}, coming)
        return coming

    def _insert(self, columns: dict[str, Any], above: Task | None = None) -> Task:
        # There is one level of subtasks, so a step of a step goes beside it.
        parent = above and (above.parent or above.id)
        if parent and self.get(parent).done is not None:
            raise UserError(f"#{parent} is done. Reopen it to add a subtask.")
        if parent and self.total("parent = ?", (parent,)) >= MAX_SUBTASKS:
            raise UserError(f"A task can have {MAX_SUBTASKS} subtasks at most.")
        sql = "INSERT INTO tasks (title, parent) VALUES ('', ?)"
        return self._update(self.get(self._db.execute(sql, (parent,)).lastrowid or 0), columns)

    def _update(self, old: Task, columns: dict[str, Any]) -> Task:
        task = old._replace(**columns)
        task = task._replace(title=tidy(task.title, "A task", MAX_TITLE))
        if task.parent and task.repeat:
            raise UserError("A subtask cannot repeat by itself. Let its task repeat instead.")
        names = ", ".join(f"{name} = ?" for name in Task._fields[1:])
        self._db.execute(f"UPDATE tasks SET {names} WHERE id = ?", (*task[1:], task.id))
        if (task.due, task.at, task.done) != (old.due, old.at, old.done):
            now = self.now()
            self._timers.cancel(str(task.id))
            due = task.moment(now) if task.at and task.done is None else None
            if due and due.timestamp() > now.timestamp():
                self._timers.set(str(task.id), due.timestamp())
        return task

    def _remove(self, task: Task) -> None:
        for each in (task, *self.subtasks(task)):
            self._timers.cancel(str(each.id))
        self._db.execute("DELETE FROM tasks WHERE id = ?", (task.id,))


def _kept(task: Task) -> dict[str, Any]:
    return {"title": task.title, "priority": task.priority, "minutes": task.minutes}
