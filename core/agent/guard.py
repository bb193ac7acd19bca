"""Notices a model that is going in circles: one correction, and then a clear stop."""

import json
from collections.abc import Sequence

from core.base.errors import UserError
from core.messages import Message, ToolCall

MAX_CALLS = 32
FAILED_ROUNDS = 3


class Guard:
    def __init__(self) -> None:
        self._rounds: list[object] = []
        self._failed = 0
        self._corrected = False

    def before(self, calls: Sequence[ToolCall]) -> str:
        """A correction to give in place of running `calls`, if they repeat."""
        self._rounds.append(
            sorted((c.name, json.dumps(c.arguments, sort_keys=True)) for c in calls)
        )
        last = self._rounds[-4:]
        if len(calls) > MAX_CALLS:
            return self._trip(
                "made too many calls at once", f"Make at most {MAX_CALLS} calls at once."
            )
        if last[-3:] == last[-1:] * 3 or (len(last) == 4 and last[:2] == last[2:]):
            advice = "You already made this call. Use its result to answer, or try something else."
            return self._trip("kept repeating the same steps", advice)
        return ""

    def after(self, results: Sequence[Message]) -> str:
        """A correction to add to the results, if every call keeps failing."""
        self._failed = 0 if any(result.ok for result in results) else self._failed + 1
        if self._failed < FAILED_ROUNDS:
            return ""
        advice = "These calls keep failing. Stop calling tools, and tell the user what went wrong."
        return self._trip("kept making calls that failed", advice)

    def _trip(self, what: str, advice: str) -> str:
        if self._corrected:
            raise UserError(f"I stopped, because the model {what}. Other words may help.")
        self._corrected = True
        return advice
