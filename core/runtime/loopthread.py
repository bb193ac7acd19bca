"""An event loop of its own for a channel that may block, as a beginner's `input()` does."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from typing import Any

from core.base.tasks import GRACE, cancel, in_thread

BLOCKED_AFTER = 0.3


class LoopThread:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, name=f"wick-{name}", daemon=True).start()

    def _serve(self) -> None:
        self._loop.run_forever()
        if tasks := asyncio.all_tasks(self._loop):
            self._loop.run_until_complete(cancel(tasks, GRACE))
        self._loop.close()

    def close(self) -> None:
        """It ends as soon as it is no longer blocked."""
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run `function` on this loop or, if that is blocked, on a spare one."""
        claim = threading.Lock()  # whichever loop takes it runs the function

        async def attempt() -> Any:
            return await _settled(function, *args) if claim.acquire(blocking=False) else None

        here = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(attempt(), self._loop))
        try:
            await asyncio.wait([here], timeout=BLOCKED_AFTER)
            if not claim.acquire(blocking=False):
                return await here
        finally:
            here.cancel()
        return await in_thread(lambda: asyncio.run(_settled(function, *args)))


async def _settled(function: Callable[..., Any], *args: Any) -> Any:
    try:
        result = function(*args)
        return await result if inspect.isawaitable(result) else result
    except SystemExit:
        return None  # `exit()` in a channel ends that channel
