"""A long-used calendar and many reminders: `python -m benchmarks.schedules`.

The calendar has 10,000 single events and 100 weekly series, over ten years.
"""

import asyncio
import base64
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from datetime import date, datetime, timedelta
from pathlib import Path

from core.base.tasks import in_thread
from core.testing.harness import SetClock, Wick
from core.testing.model import ScriptedModel

EVENTS, SERIES, REMINDERS, RUNS = 10_000, 100, 1000, 11
TODAY = date(2026, 3, 23)


def calendar() -> bytes:
    def event(uid: str, hours: int, rule: str = "") -> str:
        start = datetime(2017, 1, 1) + timedelta(hours=hours)
        return (
            f"BEGIN:VEVENT\nUID:{uid}\nSUMMARY:Meeting {uid}\nDURATION:PT1H\n{rule}"
            f"DTSTART;TZID=Europe/Amsterdam:{start:%Y%m%dT%H%M%S}\nEND:VEVENT\n"
        )

    events = [event(f"single-{n}", n * 9) for n in range(EVENTS)]
    events += [event(f"series-{n}", n * 799, "RRULE:FREQ=WEEKLY\n") for n in range(SERIES)]
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n".encode()


async def report(name: str, work: Callable[[], Awaitable[object]], runs: int = RUNS) -> None:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = await work()
        times.append((time.perf_counter() - start) * 1000)
        assert result, name
    print(f"{name:<44}first {times[0]:8.1f} ms   median {statistics.median(times):8.1f} ms")


async def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        model = await ScriptedModel().start()
        wick = Wick(Path(home), model)
        await wick.start("scheduler", "calendar", clock=SetClock(f"{TODAY}T08:00:00Z"))
        events, reminders = wick.module("calendar"), wick.module("scheduler")
        file = {"base64": base64.b64encode(calendar()).decode()}
        await report("Import", lambda: in_thread(events.upload, file), 1)
        await report("Today's events", lambda: events.on_today(TODAY))
        await report("/calendar", lambda: wick.say("/calendar"))
        await report("/calendar add", lambda: wick.say("/calendar add Dentist friday 2pm"))
        await report("/remind", lambda: wick.say("/remind every day at 9 to walk"), REMINDERS)
        await report(f"Today's reminders, of {REMINDERS:,}", lambda: reminders.on_today(TODAY))
        await wick.stop()
        await model.stop()


if __name__ == "__main__":
    asyncio.run(main())
