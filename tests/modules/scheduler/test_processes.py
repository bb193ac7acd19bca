"""Real processes, a real clock and a real `kill -9`."""

import asyncio
import time
from datetime import UTC, datetime

import pytest

from core.testing.harness import SetClock, until
from core.testing.model import Chunks


@pytest.fixture(autouse=True)
def settings(home, pages):
    (home / "config.yaml").write_text("channels: {pager: {enabled: true}}\n")


async def test_one_acknowledged_before_a_kill_arrives_after_it_with_the_backend_down(
    cli, model, pages
):
    await model.stop()
    (cli.home / "down").touch()  # however slow this machine is, it cannot arrive before the kill
    server = await cli.serve()
    assert "Reminder #1" in await cli.say("/remind in 2 seconds to breathe via pager")
    server.kill()
    await server.wait()
    (cli.home / "down").unlink()
    await cli.serve()
    await until(pages)
    assert pages() == ["⏰ breathe"]


async def test_fifty_in_the_same_second(wick, cli, pages):
    due = datetime.fromtimestamp(int(time.time()) + 3, UTC)
    await wick.start("scheduler", clock=SetClock("2020-01-01T00:00:00Z"))
    for n in range(50):
        await wick.say(f"/remind {due.isoformat()} to job{n} via pager")
    await wick.stop()
    await cli.serve()
    await until(lambda: len(pages()) >= 50)
    assert sorted(page.split()[1] for page in pages()) == sorted(f"job{n}" for n in range(50))


async def test_a_task_cut_off_by_a_kill_is_reported_and_not_run_again(cli, model, pages):
    def asked():
        return sum("pay the bill" in str(request) for request in model.requests)

    model.default = lambda request: (
        Chunks([asyncio.Event()]) if "pay the bill" in str(request) else "OK"
    )
    await cli.say("/schedule in 1 second, pay the bill via pager")
    server = await cli.serve()
    await until(asked)
    server.kill()
    await server.wait()
    await cli.serve()
    assert "“pay the bill” was interrupted" in (await until(pages))[0]
    assert asked() == 1
