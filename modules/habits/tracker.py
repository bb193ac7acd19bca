"""The habits and their check-ins. Each change is undoable and returns its receipt."""

import re
from datetime import date, datetime
from typing import NamedTuple

from core import UserError, when
from core.api.matching import fold, pick, tidy
from core.base.text import count, literal
from core.module import Module

from .streaks import DAILY, streak, this_week

MAX_NAME, MAX_HABITS = 200, 200

STEPS = [
    """
    CREATE TABLE habits (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, per_week INTEGER NOT NULL
    );
    CREATE TABLE habits_checks (
        habit INTEGER REFERENCES habits ON DELETE CASCADE, day TEXT, PRIMARY KEY (habit, day)
    ) WITHOUT ROWID;
    """
]
_NUMBERS = {"once": 1, "twice": 2, "thrice": 3} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven"), 1)
}
_TARGET = re.compile(
    r"(?i)(?:^|[ ,] ?)(?:(?P<daily>daily|(?:every|each|once a) ?(?:day|morning|evening|night))"
    r"|(?P<weekdays>(?:on |every )?weekdays?)|weekly|every week"
    rf"|(?P<times>\d{{1,4}}|{'|'.join(_NUMBERS)}) ?(?:x|×|times?|days?)? ?"
    r"(?:(?:(?:a|per|each|every|/) ?)?(?:week|wk)|weekly))\.?$"
)


class Habit(NamedTuple):
    id: int
    name: str
    per_week: int
    days: frozenset[date]

    @property
    def target(self) -> str:
        names = {1: "once a week", 2: "twice a week", DAILY: "daily"}
        return names.get(self.per_week, f"{self.per_week} times a week")

    def progress(self, today: date) -> list[str]:
        """Only what went well: a streak of nothing goes unmentioned."""
        length, daily = streak(self.days, self.per_week, today), self.per_week == DAILY
        parts = [] if daily else [f"{this_week(self.days, today)} of {self.per_week} this week"]
        return parts + ([f"{length}-{'day' if daily else 'week'} streak"] if length > 1 else [])


def split_target(text: str) -> tuple[str, int | None]:
    """The name in "run 3 times a week", and how many times that is."""
    text = " ".join(text.split())
    if not (found := _TARGET.search(text, max(0, len(text) - 60))):
        return text, None
    times = (found["times"] or "once").lower()
    per_week = DAILY if found["daily"] else 5 if found["weekdays"] else _NUMBERS.get(times)
    return text[: found.start()].rstrip(" ,:"), per_week or int(times)


class Tracker:
    def __init__(self, module: Module) -> None:
        self._db = module.store.migrate(STEPS, undoable=["habits", "habits_checks"])
        self._undoable = module.undoable
        self.now = module.manager.now

    def names(self) -> dict[int, str]:
        return dict(map(tuple, self._db.query("SELECT id, name FROM habits ORDER BY id")))

    def all(self) -> list[Habit]:
        return [self._get(id) for id in self.names()]

    def find(self, wanted: str) -> Habit:
        if not (names := self.names()):
            raise UserError("There are no habits yet. `/habit add stretch` starts one.")
        return self._get(pick(wanted, names, "habit"))

    def add(self, name: str, per_week: int | None) -> str:
        """The name may carry the target, as in "run twice a week"."""
        name, said = split_target(name)
        if said is None and per_week in (None, DAILY):
            name, said = self._by_schedule(name)
        per_week = _checked(next(n for n in (said, per_week, DAILY) if n is not None))
        with self._undoable() as change:
            if len(self.names()) >= MAX_HABITS:
                raise UserError(f"There is room for {MAX_HABITS} habits. Delete one first.")
            sql = "INSERT INTO habits (name, per_week) VALUES (?, ?)"
            habit = self._get(self._db.execute(sql, (self._free(name), per_week)).lastrowid or 0)
            change.label = f"Started the habit {habit.name}, {habit.target}"
        return change.label

    def _by_schedule(self, text: str) -> tuple[str, int | None]:
        """The same for "run mon wed fri". Other rhythms must not pass for daily."""
        try:
            name, said = when.extract(text, self.now())
        except when.Unclear:
            return text, None
        if not (said and (repeat := said.repeat) and name):
            return text, None
        if repeat.every == 1 and repeat.unit in ("day", "week"):
            return name, len(repeat.weekdays) or DAILY
        raise UserError(
            "A habit is daily, or some times a week, such as “3 times a week”. "
            "For other rhythms, a repeating task or reminder works."
        )

    def check(self, wanted: str, phrase: str = "", done: bool = True) -> str:
        habit, now = self.find(wanted), self.now()
        moment = _past(phrase, now)
        day, named = moment.date(), when.describe(moment, now, has_time=False)
        if done and day in habit.days:
            return f"{habit.name} is already checked in for {named}"
        if not done and day not in habit.days:
            raise UserError(f"{literal(habit.name)} has no check-in for {named}.")
        row = habit.id, day.isoformat()
        with self._undoable() as change:
            if done:
                self._db.execute("INSERT INTO habits_checks VALUES (?, ?)", row)
                progress = self._get(habit.id).progress(now.date())
                change.label = " · ".join([f"Checked in: {habit.name}, {named}", *progress])
            else:
                self._db.execute("DELETE FROM habits_checks WHERE habit = ? AND day = ?", row)
                change.label = f"Took back the check-in for {habit.name}, {named}"
        return change.label

    def change(self, wanted: str, name: str = "", per_week: int | None = None) -> str:
        if not name.strip() and per_week is None:
            raise UserError("Give the habit a new name, or say how many times a week.")
        with self._undoable() as change:
            habit = self.find(wanted)
            name = self._free(name, but=habit.id) if name.strip() else habit.name
            per_week = habit.per_week if per_week is None else _checked(per_week)
            sql = "UPDATE habits SET name = ?, per_week = ? WHERE id = ?"
            self._db.execute(sql, (name, per_week, habit.id))
            change.label = f"The habit is now {name}, {self._get(habit.id).target}"
        return change.label

    def delete(self, wanted: str) -> str:
        habit = self.find(wanted)
        history = f" and its {count(len(habit.days), 'check-in')}" if habit.days else ""
        with self._undoable(f"Deleted the habit {habit.name}{history}") as change:
            self._db.execute("DELETE FROM habits WHERE id = ?", (habit.id,))
        return change.label

    def _get(self, id: int) -> Habit:
        row = self._db.query("SELECT name, per_week FROM habits WHERE id = ?", (id,))[0]
        checks = self._db.query("SELECT day FROM habits_checks WHERE habit = ?", (id,))
        return Habit(id, row[0], row[1], frozenset(date.fromisoformat(day) for (day,) in checks))

    def _free(self, name: str, but: int = 0) -> str:
        name = tidy(name, "A habit's name", MAX_NAME)
        if any(fold(other) == fold(name) and id != but for id, other in self.names().items()):
            raise UserError(f"There is already a habit called {literal(name)}.")
        return name


def _checked(per_week: int) -> int:
    if not 1 <= per_week <= DAILY:
        raise UserError("A habit is daily, or 1 to 6 times a week.")
    return per_week


def _past(phrase: str, now: datetime) -> datetime:
    if not phrase.strip():
        return now
    said = when.parse(phrase, now, backward=True)
    if said.repeat:
        raise UserError("Check in for one day at a time, such as “yesterday” or “monday”.")
    if said.start.date() > now.date():
        raise UserError("That day is still to come. Check in for today or an earlier day.")
    return said.start
