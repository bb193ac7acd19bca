import pytest

from tests.channels.conformance import speech  # noqa: F401
from tests.channels.pocket import Pocket, hurry
from tests.live.matrix import homeserver


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    with homeserver.running(tmp_path_factory.mktemp("synapse")) as url:
        yield url


@pytest.fixture
async def pocket(synapse, wick, monkeypatch):
    hurry(monkeypatch)
    monkeypatch.setattr("channels.matrix.platform.MatrixPlatform.gap", 0.01)
    monkeypatch.setattr("channels.matrix.listener.KEY_SECONDS", 0.5)
    app = await homeserver.Matrix(synapse).start()
    yield Pocket(wick, app)
    await wick.stop()
    await app.stop()
    assert not app.broken
