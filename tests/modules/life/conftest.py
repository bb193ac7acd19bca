import pytest

from core.testing.harness import SetClock
from tests.modules.life.support import LIFE, MONDAY


@pytest.fixture
async def life(wick):
    """The modules of daily life, on a Monday at 07:00 in Amsterdam."""
    return await wick.start(*LIFE, clock=SetClock(MONDAY), config={"timezone": "Europe/Amsterdam"})
