"""Today and search with 10,000 tasks and 10,000 notes: `python -m benchmarks.life`.

Each figure is a whole turn or a whole panel, with every default module on. A search of notes
includes looking at every file for hand edits.
"""

import asyncio
import itertools
import os
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from core.base.tasks import call
from core.testing.harness import SetClock, Wick
from core.testing.model import ScriptedModel

SIZE, RUNS, TARGET_MS = 10_000, 21, 100
TODAY = date(2026, 3, 23)

pick = random.Random(1)
WORDS = ["".join(pick.choices("abcdefghilmnoprstu", k=pick.randint(4, 9))) for _ in range(20_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(number: int) -> str:
    return " ".join(pick.choices(WORDS, cum_weights=ZIPF, k=number))


def write_notes(folder: Path) -> None:
    """Notes of 200 words in 50 folders, last edited an hour ago."""
    for number in range(SIZE):
        path = folder / f"folder {number % 50}" / f"{words(3)} {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(words(40) for _ in range(5)))
        os.utime(path, (time.time() - 3600,) * 2)


def add_tasks(wick: Wick) -> None:
    """All open, which is the worst case: a third without a date, the rest within 100 days."""
    rows = []
    for _ in range(SIZE):
        due = TODAY + timedelta(pick.randint(-100, 100))
        rows.append((words(4), str(due) if pick.random() > 1 / 3 else None, pick.randint(-1, 1)))
    wick.manager.db.execute_many("INSERT INTO tasks (title, due, priority) VALUES (?, ?, ?)", rows)


async def milliseconds(work: Callable[[], Awaitable[object]]) -> float:
    start = time.perf_counter()
    await work()
    return (time.perf_counter() - start) * 1000


async def measure(wick: Wick) -> bool:
    async def command(text: str, expected: str) -> None:
        assert expected in (reply := await wick.say(text)), reply

    async def panel(module: str, **query: str) -> None:
        screen = wick.manager.plugins.find("module", module).members.panel
        assert screen and await call(screen[1], query)

    async def after_an_edit() -> None:
        (wick.home / "notes" / "edited.md").write_text(word := f"edit{time.monotonic_ns()}")
        await command(f"/notes {word}", "**edited**")

    first = await milliseconds(partial(command, f"/notes {WORDS[0]}", "**folder"))
    print(f"{'Building the index of notes, once':44}{first:7.0f} ms")
    cases: dict[str, Callable[[], Awaitable[None]]] = {
        "/today": partial(command, "/today", "Next:"),
        "Today panel": partial(panel, "today"),
        "/todo search": partial(command, f"/todo search {WORDS[0]}", "- #"),
        "Tasks panel": partial(panel, "tasks"),
        "/notes, a rare word": partial(command, f"/notes {WORDS[5000]}", "**folder"),
        "/notes, a word in every note": partial(command, f"/notes {WORDS[0]}", "**folder"),
        "/notes, just after a hand edit": after_an_edit,
        "Notes panel, searching": partial(panel, "notes", q=WORDS[100]),
    }
    medians = []
    for name, work in cases.items():
        times = [await milliseconds(work) for _ in range(RUNS)]
        medians.append(statistics.median(times))
        print(f"{name:44}{medians[-1]:7.1f} ms median, {max(times):6.1f} ms at worst")
    return max(medians) < TARGET_MS


async def main() -> None:
    model = await ScriptedModel().start()
    with tempfile.TemporaryDirectory() as home:
        write_notes(Path(home) / "notes")
        wick = Wick(Path(home), model)
        try:
            await wick.start(defaults=True, clock=SetClock(f"{TODAY}T09:00Z"))
            add_tasks(wick)
            met = await measure(wick)
        finally:
            await wick.stop()
            await model.stop()
    if not met:
        raise SystemExit(f"A median is over {TARGET_MS} ms.")


if __name__ == "__main__":
    asyncio.run(main())
