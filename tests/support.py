"""Helpers for tests that run real processes."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from core.testing.harness import until

ROOT = Path(__file__).parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))


def need(found, what):
    """Skip for lack of a program or server, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Command:
    def __init__(self, home, model):
        self.home = home
        self.argv = [sys.executable, str(ROOT / "main.py")]
        self.env = {
            **os.environ,
            "WICK_HOME": str(home),
            "WICK_PORT": str(free_port()),
            "OPENAI_BASE_URL": model.url,
        }
        self._processes = []

    async def spawn(self, *args, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            *self.argv,
            *map(str, args),
            **{"env": self.env, "cwd": self.home.parent, **pipes, **options},
        )
        self._processes.append(process)
        return process

    async def run(self, *args, stdin=b""):
        process = await self.spawn(*args)
        out, err = await process.communicate(stdin)
        return subprocess.CompletedProcess(args, process.returncode, out.decode(), err.decode())

    async def say(self, text, *args):
        """The reply, which must have come with exit code 0."""
        result = await self.run("chat", "--message", text, *args)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    async def serve(self, *args):
        """A running `wick serve`."""
        address = self.home / "run" / "cli.json"
        address.unlink(missing_ok=True)
        process = await self.spawn("serve", *args)
        await until(lambda: address.exists() or process.returncode is not None, 60)
        assert process.returncode is None, (await process.stderr.read()).decode()
        return process

    async def close(self):
        for process in self._processes:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
