"""Kills and crowds a real server, and checks that nothing is lost or mixed up.

Usage: python -m benchmarks.abuse [--kills 200] [--chats 200] [--turns 5000]
"""

import argparse
import asyncio
import itertools
import random
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.agents import Wick
from core.testing.model import Call, ScriptedModel

WRITERS = 4
_TAG = re.compile(r"tag\d+x\d+")


def _reply(body: dict[str, Any]) -> Any:
    """Saves a task when asked to, and otherwise says the last tag back."""
    last = body["messages"][-1]
    if last["role"] == "user" and (asked := re.search(r"Add the task (\w+)$", last["content"])):
        return Call("tasks_add", {"title": asked[1]})
    return f"Heard {(_TAG.findall(last['content']) or ['nothing'])[-1]}"


async def kills(home: Path, rounds: int, seed: int = 0) -> str:
    """`kill -9` at random moments while several chats write."""
    model, pick, numbers = await ScriptedModel().start(), random.Random(seed), itertools.count()
    model.default = _reply
    wick = Wick(home, model.url, model.url)
    acknowledged: dict[str, list[str]] = defaultdict(list)
    busy = asyncio.Event()
    phrases = {
        "message": "Hello {}",
        "task": "Add the task {}",
        "memory": "/remember {}",
        "reminder": "/remind in 30 days to {}",
    }

    async def write(chat: int) -> None:
        with suppress(aiohttp.ClientError):
            while True:
                kind, tag = pick.choice(list(phrases)), f"tag{chat}x{next(numbers)}"
                await wick.say(phrases[kind].format(tag), f"chat{chat}")
                acknowledged[kind].append(tag)
                busy.set()

    try:
        for _ in range(rounds):
            async with wick.running():
                await wick.say("Hello", "chat0")  # the first reply loads the model's client
                busy.clear()
                writers = asyncio.gather(*map(write, range(WRITERS)))
                # However slow the machine, each round has something to lose.
                await asyncio.wait_for(busy.wait(), 60)
                await asyncio.sleep(pick.uniform(0, 0.3))
                wick.process.kill()
                await writers
            model.requests.clear()
        async with wick.running():
            said = ""
            for chat in range(WRITERS):
                assert (await wick.say("Hello tag0x0", f"chat{chat}"))["response"] == "Heard tag0x0"
                said += await (await wick.http.get(f"/v1/sessions/chat{chat}/messages")).text()
            found = {
                "message": said,
                "reminder": await (await wick.http.get("/v1/reminders")).text(),
            }
    finally:
        await model.stop()
    with closing(sqlite3.connect(home / "wick.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        found["task"] = str(db.execute("SELECT title FROM tasks").fetchall())
        found["memory"] = str(db.execute("SELECT * FROM memory_items").fetchall())
    for kind, tags in acknowledged.items():
        assert not (lost := set(tags) - set(_TAG.findall(found[kind]))), f"lost {kind}: {lost}"
    assert not model.refused, model.refused
    counts = ", ".join(f"{kind} {len(tags):,}" for kind, tags in sorted(acknowledged.items()))
    return f"{rounds} kills; nothing lost of what was acknowledged ({counts})"


async def crowd(home: Path, chats: int, turns: int) -> str:
    """Many chats at once, half over HTTP and half over WebSocket."""
    model, memory, done = await ScriptedModel().start(), [], itertools.count(1)
    wick = Wick(home, model.url, model.url)

    def reply(body: dict[str, Any]) -> Any:
        model.requests.clear()
        own = [m["content"] for m in body["messages"] if m["role"] == "assistant"]
        chats_heard = {tag.partition("x")[0] for tag in _TAG.findall(str(own))}
        return _reply(body) if len(chats_heard) < 2 else "Histories were mixed"

    async def over_socket(socket: aiohttp.ClientWebSocketResponse, text: str, session: str) -> str:
        await socket.send_json({"type": "chat.send", "content": text, "sessionId": session})
        streamed = ""
        while (event := await socket.receive_json())["type"] != "chat.final":
            assert event["type"] != "error", event
            streamed += event.get("delta", "")
        assert (streamed, session) == (event["content"], event["sessionId"])
        return streamed

    async def talk(chat: int) -> None:
        socket = await wick.http.ws_connect("/v1/stream") if chat % 2 else None
        for turn in range(turns // chats):
            tag, session = f"tag{chat}x{turn}", f"chat{chat}"
            answer = (
                await over_socket(socket, tag, session)
                if socket
                else (await wick.say(tag, session))["response"]
            )
            assert answer == f"Heard {tag}", answer
            if next(done) % (turns // 5) == 0:
                memory.append(f"{wick.rss():.0f}")
        if socket:
            await socket.close()

    model.default = reply
    try:
        async with wick.running():
            await asyncio.gather(*map(talk, range(chats)))
    finally:
        await model.stop()
    assert not model.refused, model.refused
    return (
        f"{chats} chats, {turns:,} turns, no errors; RSS after each fifth: {', '.join(memory)} MB"
    )


async def main(options: argparse.Namespace, folder: Path) -> None:
    if options.turns:
        print(await crowd(folder / "crowd", options.chats, options.turns), flush=True)
    if options.kills:
        print(await kills(folder / "kills", options.kills))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("kills", 200), ("chats", 200), ("turns", 5000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
