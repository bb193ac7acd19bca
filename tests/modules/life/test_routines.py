from datetime import datetime, timedelta

import pytest

from modules.routines import focus
from modules.routines.routine import read_steps
from tests.modules.life.support import DAY, HOUR, MONDAY, Screen, do, heard, refused

MORNING = "/routine add Morning: water, stretch 5m, shower"


@pytest.mark.parametrize(
    ("typed", "step"),
    [
        *(("shower 10m", ("shower", 600)), ("2. Shower for 10 minutes", ("Shower", 600))),
        *(("- plank (1 min 30 s)", ("plank", 90)), ("read - 1.5h", ("read", 5400))),
        *(("run 400m", ("run 400m", 0)), ("20 squats", ("20 squats", 0))),
    ],
)
def test_a_step_and_its_timer_read_back_as_they_are_shown(typed, step):
    steps = read_steps([typed])
    assert steps == [step] == read_steps([str(steps[0])])


@pytest.mark.parametrize(
    ("typed", "minutes", "subject"),
    [
        *(("45", 45, ""), ("45m on the report", 45, "the report"), ("half an hour", 30, "")),
        *(("the report for an hour", 60, "the report"), ("chapter 3", None, "chapter 3")),
    ],
)
def test_what_follows_focus(typed, minutes, subject):
    assert focus.read(typed, datetime.fromisoformat(MONDAY)) == (
        minutes and timedelta(minutes=minutes),
        subject,
    )


async def test_one_step_at_a_time_through_a_restart_and_a_distraction(life):
    assert (await do(life, MORNING, "/routine morning")).startswith("Morning, step 1 of 3: water")
    await do(life, "/routine next")
    await life.restart()
    [nudge] = await heard(life, 300)
    assert nudge == "Time is up for stretch. Move on when you are ready."
    await do(life, "/routine add tea: boil", "/routine tea", "/routine done")
    assert (await do(life, "/routine")).startswith("**stretch (5 minutes)** · Morning, step 2 of 3")
    assert await do(life, nudge.buttons[0].command) == "Morning, step 3 of 3: shower"
    assert "already at step 3" in await refused(life, nudge.buttons[0].command)
    assert "Well done" in await do(life, "/routine next")
    assert "under way" in await refused(life, "/routine next")


async def test_moving_on_or_stopping_ends_a_steps_timer(life):
    await do(life, MORNING)
    for leaving in ("next", "back", "stop", "delete morning"):
        await do(life, "/routine restart morning", "/routine next", f"/routine {leaving}")
        assert await heard(life, 600) == []


async def test_new_steps_keep_your_place(life):
    await do(life, MORNING, "/routine morning", "/routine next", "/routine next")
    await life.call("routines_save", name="my morning routine", steps=["shower", "dress"])
    assert await do(life, "/routine next") == "Morning, step 2 of 2: dress"


async def test_a_schedule_starts_it_unless_it_was_just_done_or_is_long_past(life):
    await do(life, MORNING, "/routine schedule morning every day at 7:30")
    assert await heard(life, 1800) == ["Morning, step 1 of 3: water"]
    await do(life, "/routine next", "/routine next")
    assert await heard(life, DAY) == ["Morning, step 1 of 3: water"]
    await life.tick(DAY - HOUR)
    await do(life, "/routine restart morning", *["/routine next"] * 3)
    assert await heard(life, HOUR) == []
    assert await heard(life, DAY + 10 * HOUR) == []
    assert await heard(life, 14 * HOUR) == ["Morning, step 1 of 3: water"]
    await do(life, "/routine schedule morning off")
    assert await heard(life, DAY) == []
    for command in ("schedule morning tomorrow", "schedule night every day at 22", "add empty"):
        await refused(life, f"/routine {command}")


async def test_focus_ends_in_a_break_also_after_a_restart(life):
    assert await do(life, "/focus on taxes") == "Focusing on taxes for 25 minutes, until 07:25"
    await life.tick(600)
    await life.restart()
    assert await do(life, "/focus") == "Focusing on taxes: 15 minutes left, until 07:25"
    assert "Take a break for 5 minutes" in (await heard(life, 900))[0]
    [over] = await heard(life, 300)
    assert (await do(life, over.buttons[0].command)).startswith("Focusing on taxes for 25")
    await do(life, "/focus stop")
    assert await heard(life, HOUR) == []
    for command in ("stop", "0", "-5", "13h"):
        await refused(life, f"/focus {command}")


async def test_the_panel(life):
    screen = Screen(life, "routines")
    await screen.choose("New routine", name="Bed", steps="teeth 2m\nread", schedule="daily at 22")
    await screen.choose("Start", "Bed")
    await screen.tick("teeth (2 minutes)")
    assert await screen.titles("Now") == ["read"]
    assert await screen.choose("Edit", "Bed", name="Night", schedule="") == (
        "Saved the routine Night: 2 steps"
    )
    await screen.choose("Stop", "read")
    await screen.choose("Start focus", on="mail")
    await screen.choose("Stop", "Focusing on mail")
    assert [s.title for s in (await screen.sections()).values() if s.items] == ["Your routines"]


async def test_focus_runs_until_a_time_and_is_not_replaced_unsaid(life):
    assert await do(life, "/focus report until 8am") == "Focusing on report for 1 hour, until 08:00"
    assert "`/focus stop`" in await refused(life, "/focus pause")
    assert "replaces the timer" in await do(life, "/focus 10m")
