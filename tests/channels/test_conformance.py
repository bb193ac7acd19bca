"""Matrix runs the same suite against a real server, in tests/live/matrix."""

from tests.channels.apps.cloud_im import CloudIm
from tests.channels.apps.discord import Discord
from tests.channels.apps.telegram import Telegram
from tests.channels.conformance import Conformance


def pytest_generate_tests(metafunc):
    needed = getattr(metafunc.function, "needs", None)
    apps = [app.name for app in (Telegram, Discord, CloudIm) if needed not in app.lacks]
    metafunc.parametrize("app_name", apps)


class TestEveryApp(Conformance):
    pass
