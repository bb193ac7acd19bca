import socket

import pytest

from tests.modules.work.support import Site


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    """Names lead to 127.0.0.1 or nowhere, so not even a broken guard could reach another host."""
    real = socket.getaddrinfo

    def look_up(host, *rest, **options):
        if host not in ("127.0.0.1", "localhost") and not str(host).endswith(".test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture
async def site():
    async with Site() as server:
        yield server


@pytest.fixture
async def other_site():
    async with Site() as server:
        yield server


@pytest.fixture
def workspace(home):
    (folder := home / "workspace").mkdir()
    return folder
