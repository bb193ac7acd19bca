import pytest

from core.testing.harness import SetClock

# Appends what it delivers to a file, unless a file called "down" is there.
PAGER = """
import core

class Pager(core.channel.Channel):
    own_thread = False

    async def _announce(self, message):
        home = self.manager.home.path
        if (home / "down").exists():
            raise core.channel.NotNow
        with (home / "pages").open("a", encoding="utf-8") as file:
            file.write(" ".join(message.split()) + "\\n")
"""


@pytest.fixture
def clock():
    return SetClock("2026-03-11T10:15:00+01:00")  # a Wednesday


@pytest.fixture
def pages(wick):
    """Installs a second channel. Calling it gives what that has delivered."""
    wick.install("pager.py", PAGER, "channel")
    file = wick.home / "pages"
    return lambda: file.read_text(encoding="utf-8").splitlines() if file.exists() else []


@pytest.fixture
async def w(wick, clock, pages):
    config = {"timezone": "Europe/Amsterdam"}
    return await wick.start("scheduler", clock=clock, channels=["pager"], config=config)
