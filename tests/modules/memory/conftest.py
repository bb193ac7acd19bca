import base64
import json

import pytest

from core.panels import Request
from core.testing.harness import SetClock


class Memory:
    """The module through its own routes and actions."""

    def __init__(self, wick):
        self.wick = wick

    async def start(self, **settings):
        clock = SetClock("2026-06-17T12:00+00:00")
        await self.wick.start("memory", config={"modules": {"memory": settings}}, clock=clock)
        return self

    async def results(self, words, limit=10):
        request = Request({"q": words, "limit": str(limit)})
        return (await self.wick.module("memory").search_route(request))["results"]

    async def texts(self, words, limit=10):
        return [result["text"] for result in await self.results(words, limit)]

    async def upload(self, content):
        if not isinstance(content, bytes):
            content = "\n".join(map(json.dumps, content)).encode()
        file = {"name": "memories.jsonl", "base64": base64.b64encode(content).decode()}
        return await self.wick.module("memory").upload(file)

    def export(self):
        content = self.wick.module("memory").export_route(Request()).content
        return [json.loads(line) for line in content.splitlines()]


@pytest.fixture
def unstarted(wick):
    return Memory(wick)


@pytest.fixture
async def memory(unstarted):
    return await unstarted.start()
