"""What the groups of core commands share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from core.turn import Run, Turn

if TYPE_CHECKING:
    from core.manager import Manager


class Group:
    def __init__(self, manager: "Manager") -> None:
        self.manager = manager

    @property
    def turn(self) -> Turn:
        return self.manager.turn

    @property
    def run(self) -> Run:
        assert self.turn.run, "a command is always part of a turn"
        return self.turn.run


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Names on the left and figures on the right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
