import pytest
from aiohttp import web

from core.testing.harness import until

TOPICS = [("dog", "puppy", "pet"), ("car", "volvo", "vehicle"), ("tea", "drink")]


class Embeddings:
    """A real server whose model knows three topics."""

    def __init__(self):
        self.keys, self.texts, self.failure = [], [], None

    async def answer(self, request):
        texts = (await request.json())["input"]
        self.keys.append(request.headers.get("Authorization"))
        if self.failure or any("poison" in text for text in texts):
            return self.failure() if self.failure else web.Response(status=400)
        self.texts += texts
        vectors = [[any(w in t.lower() for w in topic) - 0.1 for topic in TOPICS] for t in texts]
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return web.json_response({"data": data[::-1]})


@pytest.fixture
async def server():
    embeddings, app = Embeddings(), web.Application()
    app.router.add_post("/v1/embeddings", embeddings.answer)
    runner = web.AppRunner(app)
    await runner.setup()
    for _ in range(2):
        await web.TCPSite(runner, "127.0.0.1", 0).start()
    embeddings.url, embeddings.other = (f"http://127.0.0.1:{a[1]}/v1" for a in runner.addresses)
    yield embeddings
    await runner.cleanup()


async def embedded(wick, number):
    await until(lambda: len(wick.manager.db.query("SELECT 1 FROM memory_vectors")) == number)


async def test_meaning_finds_what_keywords_miss(wick, unstarted, server, model):
    memory = await unstarted.start(embeddings_url=server.url)
    await memory.upload([{"text": t} for t in ("Has a puppy", "poison", "Owns a Volvo", "Has tea")])
    await embedded(wick, 3)
    assert (await memory.texts("my pet"))[0] == "Has a puppy"
    assert (await memory.texts("poison"))[0] == "poison"
    assert "puppy" not in await wick.say("/recall pet", sender="77")
    await wick.say("/memory edit 1 Has a car")
    await until(lambda: "Has a car" in server.texts)
    await wick.say("/forget 3")
    await embedded(wick, 2)
    await wick.say("Tell me about my vehicle")
    assert "Has a car" in model.last_text
    assert "Volvo" not in model.last_text and "Has tea" not in model.last_text


@pytest.mark.parametrize(
    "failure",
    [
        lambda: web.Response(status=503),
        lambda: web.Response(text="<html>"),
        lambda: web.json_response({"data": []}),
        lambda: web.Response(status=307, headers={"Location": "/elsewhere"}),
    ],
)
async def test_keywords_answer_while_the_endpoint_fails(wick, unstarted, server, failure):
    memory = await unstarted.start(embeddings_url=server.url)
    await wick.say("/remember Has a puppy")
    await embedded(wick, 1)
    server.failure = failure
    assert await memory.texts("puppy") == ["Has a puppy"]
    asked = len(server.keys)
    assert await memory.texts("puppy") == ["Has a puppy"]
    assert len(server.keys) == asked
    [(fine, finding)] = await wick.module("memory").on_doctor()
    assert not fine and server.url in finding


async def test_a_key_goes_only_to_its_own_server(wick, unstarted, server):
    await unstarted.start(embeddings_url=server.url, embeddings_key="sk-for-embeddings")
    await wick.module("memory").on_doctor()
    changes = {"modules.memory.embeddings_url": server.other, "model.key": "sk-for-chat"}
    await wick.manager.configure(changes)
    await wick.module("memory").on_doctor()
    assert server.keys == ["Bearer sk-for-embeddings", None]
