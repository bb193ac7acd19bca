import asyncio

import aiohttp
import pytest

TOKEN = "a-token-for-these-tests"


class Web:
    """Wick's server, and HTTP clients for it."""

    def __init__(self, wick):
        self.wick = wick
        self._clients = []

    async def start(self, *modules, env=None, **options):
        env = {"WICK_PORT": "0", "WICK_TOKEN": TOKEN, **(env or {})}
        await self.wick.start(*modules, channels=["webui"], env=env, **options)
        self.token = self.channel.access.token
        self.owner = self.client(Authorization=f"Bearer {self.token}")
        return self

    @property
    def channel(self):
        return self.wick.manager.channel_named("webui")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.channel.location.port}"

    def client(self, **headers):
        jar = aiohttp.CookieJar(unsafe=True)
        self._clients.append(aiohttp.ClientSession(self.url, headers=headers, cookie_jar=jar))
        return self._clients[-1]

    async def browser(self):
        """A client that has logged in by a link, and sends its Origin as a page does."""
        client = self.client(Origin=self.url)
        code = self.channel.access.new_link_code()
        assert (await client.get(f"/login?code={code}", allow_redirects=False)).status == 303
        return client

    async def json(self, method, path, body=None, status=200):
        response = await self.owner.request(method, path, json=body)
        assert response.status == status, await response.text()
        return await response.json()

    @staticmethod
    async def frames(socket, *last):
        """What arrives, up to a frame of one of these types."""
        found = []
        async with asyncio.timeout(30):
            while not found or found[-1]["type"] not in last:
                found.append(await socket.receive_json())
        return found

    async def close(self):
        for client in self._clients:
            await client.close()


@pytest.fixture
async def web(wick):
    harness = Web(wick)
    yield harness
    await harness.close()
