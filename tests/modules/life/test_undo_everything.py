"""Any sequence of changes, followed by as many undos, restores the data."""

import random

import pytest

from core.testing.harness import SetClock
from tests.modules.life.support import LIFE, MONDAY, do

MODULES = (*LIFE, "memory", "scheduler", "calendar")
TABLES = (
    *("tasks", "lists", "lists_items", "habits", "habits_checks", "routines"),
    *("scheduler_reminders", "calendar_events"),
    "memory_items WHERE said IS NULL",  # the rest is the chat's own words, which no undo takes back
    "core_timers WHERE plugin IN ('tasks', 'routines', 'scheduler', 'calendar')",
)
# {a} and {b} are names, {n} is a small number and {day} is a time.
MAKING = [
    *(
        "/todo {a} {day}",
        "/todo {a} every day at 9am\n  {b}",
        "/list {a}: {b}, x",
        "/note {a}: {b}",
    ),
    *("/habit add {a}", "/routine add {a}: {b} 5m, x, y 1m", "/remember I like {a} and {b}"),
    *("/remind {day} to {a}", "/calendar add {a} {day}", "/routine {a}"),
]
CHANGING = [
    *("/todo done {n}", "/todo reopen {n}", "/todo delete {n}", "/todo sub {n} {b}", "/todo fresh"),
    *("/todo move {n} to {day}", "/todo edit {n} ! ~5m", "/todo rename {n} to {b}"),
    *(
        "/list done {n}",
        "/list untick {n}",
        "/list remove {n}",
        "/list clear {a}",
        "/list reset {a}",
    ),
    *("/list rename {a} to {b}", "/list delete {a}"),
    *("/note rename {a} to {b}?", "/note move {a} to {b}", "/note delete {a}"),
    *("/habit {a} {n} days ago", "/habit uncheck {a} {n} days ago", "/habit {a} {n} times a week"),
    *("/habit rename {a} to {b}", "/habit delete {a}"),
    *("/routine next", "/routine back", "/routine stop", "/routine delete {a}"),
    *("/routine schedule {a} every day at 22", "/routine rename {a} to {b}", "/focus {n}h"),
    *("/focus stop", "/forget {a}", "/memory edit {n} I dislike {b}", "/memory pin {n}"),
    *("/reminders move {n} {day}", "/reminders pause {n}", "/reminders delete {n}", "/done {n}"),
    *("/calendar move {n} to {day}", "/calendar delete {n}"),
    ("tasks_add", {"title": "{a}", "due": "yesterday"}),
    ("tasks_done", {"task": "{a}"}),
    ("lists_add", {"list": "{a}", "items": "{b}"}),
    ("notes_edit", {"note": "{a}", "old": "{b}", "new": "{n}"}),
    ("habits_check", {"habit": "{a}"}),
    ("memory_save", {"text": "The {a} is in room {n}"}),
    ("scheduler_remind", {"text": "{a}", "when": "{day}"}),
]


def everything(wick):
    tables = {t: sorted(map(tuple, wick.manager.db.query(f"SELECT * FROM {t}"))) for t in TABLES}
    return tables | {path: path.read_bytes() for path in (wick.home / "notes").rglob("*.md")}


@pytest.mark.parametrize("seed", range(4))
async def test_as_many_undos_restore_every_earlier_state(wick, seed):
    config = {"model": {"context_tokens": 32768}}
    await wick.start(*MODULES, clock=SetClock(MONDAY), config=config)
    pick, states, changed = random.Random(seed), [everything(wick)], set()
    deeds = MAKING * 2 + CHANGING
    for deed in MAKING + pick.sample(deeds, len(deeds)):
        blanks = {
            **dict(zip("ab", pick.sample(["fig", "kiwi", "plum"], 2), strict=True)),
            "n": pick.randint(1, 3),
            "day": pick.choice(["friday 9am", "tomorrow 3pm", "1 may at noon"]),
        }
        if isinstance(deed, str):
            reply = await wick.say(deed.format(**blanks))
        else:
            reply = await wick.call(deed[0], **{k: v.format(**blanks) for k, v in deed[1].items()})
        assert "Something went wrong" not in reply
        wick.manager.clock.now += 1
        receipts = wick.manager.db.query("SELECT plugin FROM core_changes")
        if len(receipts) == len(states):
            states.append(everything(wick))
            changed.add(receipts[-1][0])
        # One receipt for each change, and none for a failure, which changes nothing.
        assert (len(receipts), everything(wick)) == (len(states) - 1, states[-1]), deed
    assert changed == set(MODULES) - {"today"}

    await wick.restart()
    for earlier in reversed(states[:-1]):
        undone = await do(wick, "/undo")
        assert everything(wick) == earlier, undone
    assert await wick.say("/undo") == "There is nothing to undo."
