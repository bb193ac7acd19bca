"""The routines, and where someone is in each. Each change is undoable and returns its receipt."""

import json
import re
from collections.abc import Sequence
from typing import Any

from core import UserError, when
from core.api.matching import fold, matches, pick, tidy
from core.base.text import count, literal
from core.data.database import Row
from core.module import Button, Module, Timer

from .routine import Routine, Step, read_steps

MAX_NAME, MAX_ROUTINES = 200, 200
STALE = 3 * 3600  # after this long, a missed start or a step's timer is no longer worth a message

STEPS = [
    """
    CREATE TABLE routines (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        steps TEXT NOT NULL,
        repeat TEXT,
        position INTEGER,
        touched REAL NOT NULL DEFAULT 0,
        finished REAL
    );
    """
]


def bare(name: str) -> str:
    """The name in a phrase such as "my morning routine"."""
    return re.sub(r"(?i)^(?:my|the) (?=\S)|(?<=\S) routine$", "", " ".join(name.split()))


class Guide:
    def __init__(self, module: Module) -> None:
        self._db = module.store.migrate(STEPS, undoable=["routines"])
        self._module = module
        self._undoable = module.undoable
        self._timers = module.timers
        self.now = module.manager.now

    def names(self) -> dict[int, str]:
        return dict(map(tuple, self._db.query("SELECT id, name FROM routines ORDER BY id")))

    def all(self) -> list[Routine]:
        return list(map(_routine, self._db.query("SELECT * FROM routines ORDER BY id")))

    def find(self, wanted: str) -> Routine:
        if not (names := self.names()):
            raise UserError("No routines yet. `/routine add morning: water, stretch 5m` makes one.")
        exact = matches(wanted, names, loosely=False)
        return self._get(pick(wanted if exact else bare(wanted), names, "routine"))

    def current(self) -> Routine | None:
        """Of the routines under way, the one that was touched last."""
        sql = "SELECT * FROM routines WHERE position IS NOT NULL ORDER BY touched DESC, id DESC"
        return _routine(row) if (row := self._db.one(sql)) else None

    def timer(self, routine: Routine) -> Timer | None:
        return self._timers.get(f"step:{routine.id}")

    def save(self, name: str, texts: Sequence[str], schedule: str = "", new_name: str = "") -> str:
        """Make a routine, or change what is given of the one with this name."""
        name = tidy(bare(name), "A routine's name", MAX_NAME)
        with self._undoable() as change:
            known = matches(name, self.names(), loosely=False)
            if known or (not texts and schedule):
                id = self.find(name).id
            elif len(self.names()) >= MAX_ROUTINES:
                raise UserError(f"There is room for {MAX_ROUTINES} routines. Delete one first.")
            else:
                sql = "INSERT INTO routines (name, steps) VALUES (?, ?)"
                id = self._db.execute(sql, (name, json.dumps(read_steps(texts)))).lastrowid or 0
            if known and texts:
                self._set_steps(self._get(id), read_steps(texts))
            if new_name.strip():
                self._rename(id, new_name)
            if schedule.strip():
                self._schedule(id, schedule)
            routine = self._get(id)
            starts = f", starts {routine.repeat.describe()}" if routine.repeat else ""
            change.label = (
                f"Saved the routine {routine.name}: {count(len(routine.steps), 'step')}{starts}"
            )
        return change.label

    def delete(self, wanted: str) -> str:
        routine = self.find(wanted)
        with self._undoable(f"Deleted the routine {routine.name}") as change:
            self._db.execute("DELETE FROM routines WHERE id = ?", (routine.id,))
            self._timers.cancel(f"step:{routine.id}")
            self._timers.cancel(f"start:{routine.id}")
        return change.label

    def start(self, wanted: str, afresh: bool = False) -> str:
        """One that is under way goes on where it was left."""
        routine = self.find(wanted) if wanted.strip() else self._under_way("")
        return self._go(routine, 0 if afresh else routine.position or 0)

    def advance(self, wanted: str = "", by: int = 1, step: int | None = None) -> str:
        """With `step`, only from that step, so that a button pressed twice skips nothing."""
        routine = self._under_way(wanted)
        position = routine.position or 0
        if step is not None and step != position + 1:
            raise UserError(f"You are already at {routine.place}: {literal(str(routine.step))}")
        if position + by < len(routine.steps):
            return self._go(routine, max(position + by, 0))
        with self._undoable(f"That was the last step of {routine.name}. Well done") as change:
            self._set(routine.id, position=None, finished=self.now().timestamp())
            self._timers.cancel(f"step:{routine.id}")
        return change.label

    def stop(self, wanted: str = "") -> str:
        routine = self._under_way(wanted)
        with self._undoable(f"Stopped {routine.name} at {routine.place}") as change:
            self._set(routine.id, position=None)
            self._timers.cancel(f"step:{routine.id}")
        return change.label

    def wake(self, timer: Timer) -> None:
        """A scheduled start has come, or a step's time is up."""
        kind, _, id = timer.key.partition(":")
        now = self.now().timestamp()
        with self._db.transaction():
            self._timers.cancel(timer.key)
            if int(id) not in self.names():
                return
            routine = self._get(int(id))
            if kind == "start":
                self._plan(routine)
            if now - timer.due > STALE or (kind == "step" and routine.position is None):
                return
            if kind == "step":
                text = f"Time is up for {routine.step.text}. Move on when you are ready."
            elif self._done_early(routine):
                return
            else:
                busy = routine.position is not None and now - routine.touched < STALE
                text = self._go(routine, (routine.position or 0) if busy else 0)
            step = (self._get(routine.id).position or 0) + 1
            buttons = [
                Button("Next step", f"/routine next #{id} {step}"),
                Button("Stop", f"/routine stop #{id}"),
            ]
            self._module.manager.channel.announce(literal(text), buttons=buttons)

    def _go(self, routine: Routine, position: int) -> str:
        now, there = self.now().timestamp(), routine._replace(position=position)
        with self._undoable(f"{routine.name}, {there.place}: {there.step}") as change:
            # Later than every other, even if the clock has not moved or was set back.
            latest = self._db.query("SELECT max(touched) FROM routines")[0][0]
            self._set(routine.id, position=position, touched=max(now, latest + 0.001))
            if position != routine.position or not self.timer(routine):
                self._timers.cancel(f"step:{routine.id}")
                if there.step.seconds:
                    self._timers.set(f"step:{routine.id}", now + there.step.seconds)
        return change.label

    def _done_early(self, routine: Routine) -> bool:
        """Whether it was finished so lately that it counts for the start that has just come."""
        now, coming = self.now().timestamp(), self._timers.get(f"start:{routine.id}")
        lately = min(STALE, (coming.due - now) / 2) if coming else STALE
        return routine.finished is not None and now - routine.finished < lately

    def _under_way(self, wanted: str) -> Routine:
        routine = self.find(wanted) if wanted.strip() else self.current()
        if not routine or routine.position is None:
            which = f"{literal(routine.name)} is not" if routine else "No routine is"
            raise UserError(f"{which} under way. `/routine NAME` starts one.")
        return routine

    def _set_steps(self, routine: Routine, steps: list[Step]) -> None:
        position = routine.position
        if position is not None and steps[position : position + 1] != [routine.step]:
            if routine.step in steps:
                position = steps.index(routine.step)
            else:
                position = min(position, len(steps) - 1)
                self._timers.cancel(f"step:{routine.id}")
        self._set(routine.id, steps=json.dumps(steps), position=position)

    def _rename(self, id: int, name: str) -> None:
        name = tidy(bare(name), "A routine's name", MAX_NAME)
        if any(fold(other) == fold(name) and key != id for key, other in self.names().items()):
            raise UserError(f"There is already a routine called {literal(name)}.")
        self._set(id, name=name)

    def _schedule(self, id: int, phrase: str) -> None:
        repeat = None
        if phrase.strip().lower() not in ("off", "none", "never"):
            said = when.parse(phrase, self.now())
            if not said.repeat or not said.has_time:
                raise UserError("Say which days and what time, such as “every weekday at 7:30”.")
            repeat = said.repeat
        self._set(id, repeat=repeat.dump() if repeat else None)
        self._plan(self._get(id))

    def _plan(self, routine: Routine) -> None:
        self._timers.cancel(f"start:{routine.id}")
        if routine.repeat and (start := routine.repeat.after(self.now())):
            self._timers.set(f"start:{routine.id}", start.timestamp())

    def _get(self, id: int) -> Routine:
        return _routine(self._db.query("SELECT * FROM routines WHERE id = ?", (id,))[0])

    def _set(self, id: int, **columns: Any) -> None:
        names = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(f"UPDATE routines SET {names} WHERE id = ?", (*columns.values(), id))


def _routine(row: Row) -> Routine:
    steps = [Step(*step) for step in json.loads(row["steps"])]
    repeat = when.Repeat.load(row["repeat"]) if row["repeat"] else None
    return Routine(row["id"], row["name"], steps, repeat, *row[4:])
