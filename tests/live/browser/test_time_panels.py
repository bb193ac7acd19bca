from pathlib import Path

import pytest

from core.testing.harness import SetClock

pytestmark = pytest.mark.live

SAMPLE = Path(__file__).parents[2] / "modules" / "calendar" / "samples" / "google.ics"
NOW = "2026-03-11T10:15:00+00:00"


async def test_reminders(sized):
    await sized.start("scheduler", clock=SetClock(NOW))
    await sized.wick.say("/remind in 5m to take the washing out")
    await sized.wick.say("/remind every other tuesday 19:00 to put the bins out, nag me")
    await sized.wick.say("/schedule every weekday at 7, summarise my day")
    await sized.wick.tick(300)
    page = await sized.open("#/panel/scheduler")
    await page.get_by_label("When and what").fill("call <b>Sam</b> friday at noon")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="call <b>Sam</b>").wait_for()
    await sized.check(page, "reminders")
    await page.get_by_role("link", name="take the washing out", exact=True).click()
    await page.get_by_text("Sent, today at 10:20").wait_for()
    await page.get_by_role("button", name="Done").click()
    await page.get_by_text("Done: take the washing out").wait_for()


async def test_calendar(sized):
    await sized.start("calendar", clock=SetClock(NOW))
    await sized.wick.say("/calendar add Yoga every thursday 17:30 at Studio 2")
    await sized.wick.say("/calendar add Trip friday to sunday")
    page = await sized.open("#/panel/calendar")
    await page.get_by_label("What and when").fill("Dentist today 2-3pm")
    await page.keyboard.press("Enter")
    await page.get_by_text("Dentist", exact=True).wait_for()
    await page.get_by_role("button", name="Import").click()
    await page.get_by_role("dialog").get_by_label("iCalendar").set_input_files(SAMPLE)
    await page.get_by_role("dialog").get_by_role("button", name="Import").click()
    await page.get_by_text("Standup (moved)").wait_for()
    assert await page.get_by_text("clash", exact=True).count() == 2
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Export").click()
    assert b"SUMMARY:Dentist" in Path(await (await download.value).path()).read_bytes()
    await page.reload()
    await page.get_by_text("Standup (moved)").wait_for()
    await sized.check(page, "calendar")
