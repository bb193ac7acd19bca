"""One person's week, lived once through commands and once through the model's tool calls."""

import pytest

from core.testing.harness import SetClock
from tests.modules.life.support import MONDAY, Screen, do


def act(command, tool, /, **arguments):
    return command, tool, arguments


def step(action):
    return act(f"/routine {action}", "routines_run", action=action)


def finish(task):
    return act(f"/todo done {task}", "tasks_done", task=task)


def check(habit, day=""):
    return act(f"/habit {habit} {day}", "habits_check", habit=habit, day=day)


# For each day: what Today holds at 07:00, and what is then done.
WEEK = [
    (
        {},
        [
            act(
                "/todo call the dentist friday", "tasks_add", title="call the dentist", due="friday"
            ),
            act("/todo taxes wednesday !", "tasks_add", title="taxes", due="wed", priority="high"),
            act(
                "/todo sub taxes: find receipts", "tasks_add", title="find receipts", parent="Taxes"
            ),
            act("/todo sub taxes: send the form", "tasks_add", title="send the form", parent="2"),
            act(
                "/todo water plants every tuesday", "tasks_add", title="water plants every tuesday"
            ),
            act("/habit add stretch", "habits_add", name="stretch"),
            act("/habit add swim twice a week", "habits_add", name="swim", per_week=2),
            check("stretch"),
            act(
                "/routine add gym: pack 5m, go",
                "routines_save",
                name="gym",
                steps=["pack 5m", "go"],
            ),
            act(
                "/routine schedule gym every tuesday at 8",
                "routines_save",
                name="gym",
                schedule="every tuesday at 8",
            ),
            act(
                "/calendar add Lunch tomorrow 12:30",
                "calendar_add",
                title="Lunch",
                when="tue 12:30",
            ),
            act(
                "/remind thursday 7:10 to bin it",
                "scheduler_remind",
                text="bin it",
                when="thu 7:10",
            ),
            act("/list shopping: milk, figs", "lists_add", list="shopping", items=["milk", "figs"]),
        ],
    ),
    (
        {
            "Next step": ["water plants"],
            "Schedule": ["gym", "Lunch"],
            "Tasks": ["water plants"],
            "Habits": ["stretch", "swim"],
        },
        [
            step("next"),  # the routine has started by itself
            step("next"),
            finish("plants"),
            check("swim"),
            act("/note Gifts: a kite", "notes_write", title="Gifts", text="a kite"),
            act("/list done milk", "lists_tick", items=["milk"]),
        ],
    ),
    (
        {
            "Next step": ["find receipts"],
            "Tasks": ["taxes", "find receipts", "send the form"],
            "Habits": ["stretch", "swim"],
        },
        [finish("receipts"), check("stretch", "yesterday"), check("stretch")],
    ),
    (
        {
            "Next step": ["bin it"],
            "Schedule": ["bin it"],
            "Tasks": ["taxes", "✓ find receipts", "send the form"],
            "Habits": ["stretch", "swim"],
        },
        [
            act("/done", "scheduler_change", action="done"),
            finish("form"),
            finish("taxes"),
            check("swim"),
            act("/focus 20", "routines_focus", minutes=20),
        ],
    ),
    (
        {"Next step": ["call the dentist"], "Tasks": ["call the dentist"], "Habits": ["stretch"]},
        [
            act(
                "/todo move dentist to sunday 11am", "tasks_change", task="dentist", due="sun 11am"
            ),
            act("/todo sort photos", "tasks_add", title="sort photos"),
            act("/note gifts: a scarf", "notes_write", title="gifts", text="a scarf"),
            check("stretch"),
        ],
    ),
    (
        {"Next step": ["sort photos"], "Tasks": ["sort photos"], "Habits": ["stretch"]},
        [act("/todo delete photos", "tasks_delete", task="photos"), check("stretch")],
    ),
    (
        {"Next step": ["stretch"], "Schedule": ["call the dentist"], "Habits": ["stretch"]},
        [check("stretch")],
    ),
]
NEXT_MONDAY = """**Monday 30 March**

Next: call the dentist · carried over from Sun 29 Mar

**Tasks**
- ☐ call the dentist · carried over from Sun 29 Mar

**Habits**
- ☐ stretch · 6-day streak
- ☐ swim · 0 of 2 this week"""


@pytest.mark.parametrize("by", ["commands", "tools"])
async def test_a_week(wick, by):
    async def perform(command, tool, arguments):
        reply = await (do(wick, command) if by == "commands" else wick.call(tool, **arguments))
        assert not reply.startswith("Error"), (tool, reply)
        return reply

    async def turn_to(day, clock):
        wick.manager.clock.set(f"2026-03-{day}T{clock}+0{1 if day < 29 else 2}:00")
        await wick.tick()

    config = {"timezone": "Europe/Amsterdam", "model": {"context_tokens": 32768}}
    await wick.start(defaults=True, clock=SetClock(MONDAY), config=config)
    for day, (expected, deeds) in enumerate(WEEK, 23):
        await turn_to(day, "07:00")
        shown = {
            heading: ["✓ " * item.done + item.title for item in section.items]
            for heading, section in (await Screen(wick, "today").sections()).items()
            if section.items
        }
        assert shown == expected, day
        text = await perform("/today", "today_show", {})
        assert all(title in text for titles in expected.values() for title in titles)
        await turn_to(day, "08:00")
        for deed in deeds:
            await perform(*deed)
        if day == 25:
            await wick.restart()

    await turn_to(30, "07:00")
    assert await perform("/today", "today_show", {}) == NEXT_MONDAY
    shopping = await perform("/list shopping", "lists_show", {"list": "shopping"})
    assert shopping == "**shopping**\n- ☐ figs\n- ✓ milk"
    assert (wick.home / "notes" / "Gifts.md").read_text() == "a kite\n\na scarf\n"
    assert bool(wick.model.requests) == (by == "tools")
