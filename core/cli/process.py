"""Wick as a process: signals, start-up messages and restarting."""

import asyncio
import gc
import io
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from core.base.home import HomeBusy
from core.base.importing import no_collection
from core.base.tasks import start_thread
from core.launch import Launch

if TYPE_CHECKING:
    from core.manager import Manager

BUSY_SECONDS = 3  # a one-off `wick chat --message` may be just about to let go of the home


def has_input(seconds: float) -> bool:
    """Whether anything arrives on standard input in time. It stays there to be read."""
    if sys.stdin and isinstance(stream := sys.stdin.buffer, io.BufferedReader):
        with suppress(TimeoutError, OSError):
            return bool(start_thread(stream.peek).result(seconds))
    return False


@asynccontextmanager
async def started(launch: Launch, patience: float = 0) -> AsyncIterator["Manager"]:
    """A running Wick that heeds signals, guards its event loop and says what is wrong at start."""
    with no_collection():
        from core.manager import Manager
        from core.runtime.watchdog import watching

    deadline, manager = time.monotonic() + patience, None
    async with AsyncExitStack() as stack:
        stack.enter_context(
            watching(lambda: manager.config.get("agent.hook_seconds") if manager else 10)
        )
        while manager is None:
            try:
                with no_collection():
                    manager = await stack.enter_async_context(Manager.running(launch))
                    gc.freeze()  # the code stays, so later collections need not look at it
            except HomeBusy:
                if time.monotonic() >= deadline:
                    raise
                await asyncio.sleep(0.1)
        for name in ("SIGTERM", "SIGHUP", *(("SIGINT",) if launch.mode == "serve" else ())):
            if (number := getattr(signal, name, None)) and signal.getsignal(
                number
            ) != signal.SIG_IGN:
                stop = manager.end
                before = signal.signal(
                    number, lambda *_, stop=stop: manager.loop.call_soon_threadsafe(stop)
                )
                stack.callback(signal.signal, number, before)
        for warning in manager.config.warnings():
            print(warning, file=sys.stderr)
        for slot in manager.plugins.all():
            if manager.plugins.wanted(slot) and not slot.instance:
                print(f"{slot.name}: {slot.state}. {slot.reason}", file=sys.stderr)
        yield manager


def serve(launch: Launch) -> int:
    async def main() -> "Manager":
        async with started(launch, 0 if launch.interactive else BUSY_SECONDS) as manager:
            if not launch.interactive and _unreachable(manager):
                manager.end(code=1)  # so that whatever started it notices
            await manager.ending.wait()
        return manager

    if os.environ.pop("WICK_RUN_SCRIPT", None):  # once, so that a restart does not update again
        from core.cli import update

        if update.at_start(launch):
            return _restart()
    # Not `asyncio.run`, which would wait for a plugin's task that refuses to end.
    manager = asyncio.new_event_loop().run_until_complete(main())
    return _restart() if manager.restarting else manager.exit_code


def _unreachable(manager: "Manager") -> bool:
    """Whether the server could not start, and no other channel but the terminal's is on."""
    plugins = manager.plugins
    wanted = filter(plugins.wanted, plugins.all("channel"))
    served = [slot for slot in wanted if "chat" not in slot.listing.subcommands]
    return bool(served) and all(
        slot.listing.declared.get("default_on") and not slot.instance for slot in served
    )


def _restart() -> int:
    command = [sys.executable, *sys.orig_argv[1:]]
    sys.stdout.flush()
    if sys.platform == "win32":  # there `exec` would hand the console back to the shell
        return subprocess.call(command)
    os.execv(command[0], command)
