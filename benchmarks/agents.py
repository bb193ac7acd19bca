"""Wick and nanobot as server processes, behind one interface. Linux only: it reads /proc."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp

from tests.support import CACHE, ROOT, free_port

NANOBOT = "nanobot-ai[api]==0.3.5"
TOKEN = "benchmark-token"
REPLY_TOKENS = 24  # a real model would ramble for minutes, and nanobot overrides the server's limit


class Agent:
    name: str
    tool_call: tuple[str, dict[str, Any]]
    process: asyncio.subprocess.Process

    def __init__(self, home: Path, backend: str, dead_end: str) -> None:
        """Whatever an agent tries to fetch from elsewhere goes to `dead_end`, on loopback."""
        home.mkdir(exist_ok=True)
        self.home, self.backend, self.port = home, backend, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        proxies = {
            name: dead_end
            for s in ("http", "https", "all")
            for name in (f"{s}_proxy", f"{s.upper()}_PROXY")
        }
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "no_proxy": "127.0.0.1",
            **proxies,
        }

    def command(self) -> list[str]:
        raise NotImplementedError

    def request(self, text: str, session: str) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    @asynccontextmanager
    async def running(self) -> AsyncIterator[float]:
        """Gives the seconds from the start of the process to its first answer on /health."""
        command, quiet = (
            self.command(),
            dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
        )
        self.started = time.perf_counter()
        self.process = await asyncio.create_subprocess_exec(*command, env=self.env, **quiet)
        headers, forever = {"Authorization": f"Bearer {TOKEN}"}, aiohttp.ClientTimeout()
        connector = aiohttp.TCPConnector(limit=0)
        try:
            async with aiohttp.ClientSession(
                self.url, headers=headers, timeout=forever, connector=connector
            ) as self.http:
                while not await self._healthy():
                    hopeful = (
                        self.process.returncode is None and time.perf_counter() < self.started + 60
                    )
                    assert hopeful, f"{self.name} did not start"
                    await asyncio.sleep(0.005)
                yield time.perf_counter() - self.started
        finally:
            with suppress(ProcessLookupError):
                self.process.terminate()
            await self.process.wait()

    async def _healthy(self) -> bool:
        try:
            async with self.http.get("/health") as response:
                return response.ok
        except aiohttp.ClientError:
            return False

    async def say(self, text: str, session: str = "bench") -> Any:
        path, body = self.request(text, session)
        async with self.http.post(path, json=body) as response:
            assert response.ok, await response.text()
            return await response.json()

    def stream(self, text: str) -> AsyncIterator[str]:
        """The pieces of a reply as they arrive."""
        raise NotImplementedError

    def rss(self) -> float:
        """In MB."""
        return (
            int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
            * os.sysconf("SC_PAGE_SIZE")
            / 1e6
        )

    def cpu(self) -> float:
        """Seconds of processor time so far."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Wick(Agent):
    name = "Wick"
    tool_call = "memory_save", {"text": "The user keeps bees."}
    program = (sys.executable, str(ROOT / "main.py"))

    def command(self) -> list[str]:
        self.env |= {
            "WICK_HOME": str(self.home),
            "WICK_TOKEN": TOKEN,
            "OPENAI_BASE_URL": self.backend,
        }
        return [*self.program, "serve", "--port", str(self.port)]

    def request(self, text: str, session: str) -> tuple[str, dict[str, Any]]:
        return "/v1/chat", {"content": text, "sessionId": session}

    async def stream(self, text: str) -> AsyncIterator[str]:
        async with self.http.ws_connect("/v1/stream") as socket:
            await socket.send_json({"type": "chat.send", "content": text, "sessionId": "bench"})
            while (frame := await socket.receive_json())["type"] != "chat.final":
                assert frame["type"] != "error", frame
                if frame["type"] == "text.delta":
                    yield frame["delta"]


class Nanobot(Agent):
    name = "nanobot"
    tool_call = "list_dir", {"path": "."}
    program = CACHE / "wick-nanobot/bin/nanobot"

    @classmethod
    def install(cls) -> None:
        uv, venv = str(Path(sys.executable).with_name("uv")), cls.program.parent.parent
        if not venv.exists():
            subprocess.check_call([uv, "venv", "-q", "--python", sys.executable, venv])
        subprocess.check_call([uv, "pip", "install", "-q", "--python", venv, NANOBOT])

    def command(self) -> list[str]:
        file = self.home / ".nanobot/config.json"
        if not file.exists():
            subprocess.run(
                [self.program, "onboard"], env=self.env, input=b"", capture_output=True, check=True
            )
            config = json.loads(file.read_text())
            config["agents"]["defaults"] |= {
                "model": "scripted",
                "provider": "custom",
                "maxTokens": REPLY_TOKENS,
            }
            config["providers"]["custom"] |= {"apiKey": "none", "apiBase": self.backend}
            file.write_text(json.dumps(config))
        return [str(self.program), "serve", "--port", str(self.port), "--timeout", "3600"]

    def request(self, text: str, session: str) -> tuple[str, dict[str, Any]]:
        return "/v1/chat/completions", {
            "messages": [{"role": "user", "content": text}],
            "session_id": session,
        }

    async def stream(self, text: str) -> AsyncIterator[str]:
        path, body = self.request(text, "bench")
        async with self.http.post(path, json={**body, "stream": True}) as response:
            assert response.ok, await response.text()
            async for line in response.content:
                if line.startswith(b"data: {"):
                    for choice in json.loads(line[6:]).get("choices", []):
                        if piece := choice["delta"].get("content"):
                            yield piece
