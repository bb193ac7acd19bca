import pytest

from core.testing.harness import SetClock


@pytest.fixture
async def w(wick):
    clock = SetClock("2026-03-11T10:15:00+01:00")  # a Wednesday
    return await wick.start("calendar", clock=clock, config={"timezone": "Europe/Amsterdam"})
