"""The wall clock, as an object so that tests can move it."""

import time


class Clock:
    def time(self) -> float:
        """Seconds since the Unix epoch."""
        return time.time()
