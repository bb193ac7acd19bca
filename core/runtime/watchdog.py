"""Names a plugin that blocks the event loop, and interrupts it if it goes on."""

import _thread
import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from core.base.logs import log
from core.runtime.loader import PREFIX

CHECK_SECONDS = 1.0
# A signal that nothing else in Wick uses. Windows can only pretend to send one.
_SIGNAL = getattr(signal, "SIGUSR2", signal.SIGABRT)


class Blocked(Exception):
    """Raised inside a plugin's code to get the event loop back."""


def _culprit(frame: FrameType | None) -> str:
    while frame:
        if frame.f_globals.get("__name__", "").startswith((PREFIX, "modules.", "channels.")):
            return f"{frame.f_code.co_qualname} ({frame.f_code.co_filename}, line {frame.f_lineno})"
        frame = frame.f_back
    return ""


@contextmanager
def watching(patience: Callable[[], float]) -> Iterator[None]:
    """For the main thread's loop. `patience` gives the seconds before an interruption."""
    loop, main = asyncio.get_running_loop(), threading.get_ident()
    done, answered = threading.Event(), threading.Event()

    def interrupt(number: int, frame: FrameType | None) -> None:
        if not answered.is_set() and _culprit(frame):
            raise Blocked("it held up all of Wick. Make it a plain `def`, which runs in a thread")

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            answered.clear()
            loop.call_soon_threadsafe(answered.set)
            since, named = time.monotonic(), ""
            while not answered.wait(CHECK_SECONDS) and not done.is_set():
                culprit = _culprit(sys._current_frames().get(main))
                if culprit and not named:
                    log("watchdog", f"{(named := culprit)} is blocking the event loop.")
                if culprit and time.monotonic() - since > patience():
                    if hasattr(signal, "pthread_kill"):
                        signal.pthread_kill(main, _SIGNAL)
                    else:
                        _thread.interrupt_main(_SIGNAL)

    previous = signal.signal(_SIGNAL, interrupt)
    thread = threading.Thread(target=watch, name="wick-watchdog", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        answered.set()
        thread.join()
        signal.signal(_SIGNAL, previous)
