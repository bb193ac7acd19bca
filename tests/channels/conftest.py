import pytest

from tests.channels.apps.cloud_im import CloudIm
from tests.channels.apps.discord import Discord
from tests.channels.apps.telegram import Telegram
from tests.channels.conformance import speech  # noqa: F401
from tests.channels.pocket import Pocket, hurry


@pytest.fixture
async def pocket(app_name, wick, monkeypatch):
    """Not started yet. A test file says which app with the fixture `app_name`."""
    hurry(monkeypatch)
    monkeypatch.setattr("channels.telegram.platform.GROUP_GAP", 0.01)
    monkeypatch.setattr("channels.cloud_im.CloudImPlatform.gap", 0.01)
    apps = {"telegram": Telegram, "discord": lambda: Discord(monkeypatch), "cloud_im": CloudIm}
    app = await apps[app_name]().start()
    yield Pocket(wick, app)
    await wick.stop()
    await app.stop()
    assert not app.broken
