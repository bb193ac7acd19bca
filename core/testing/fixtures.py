"""The pytest fixtures `home`, `model` and `wick`."""

from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio

from core.testing.harness import Wick
from core.testing.model import ScriptedModel


@pytest.fixture
def home(tmp_path: Path) -> Path:
    (path := tmp_path / "home").mkdir()
    return path


@pytest_asyncio.fixture
async def model() -> AsyncIterator[ScriptedModel]:
    """The test fails if it was sent anything that a strict backend would refuse."""
    server = await ScriptedModel().start()
    yield server
    await server.stop()
    assert not server.refused


@pytest_asyncio.fixture
async def wick(home: Path, model: ScriptedModel) -> AsyncIterator[Wick]:
    """Not started yet: `await wick.start("my_module")`."""
    harness = Wick(home, model)
    yield harness
    await harness.stop()
