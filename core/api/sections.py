"""Parts of the system prompt that have a place of their own and share one budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.base import tokens

MAX_BUDGET = 20_000


@dataclass(frozen=True)
class PromptSection:
    """`on_system_prompt` may return a list of these, for text whose length the user decides."""

    name: str  # its row in /context
    text: str
    priority: float = 5
    cut_note: str = "[The rest was cut.]"  # what the model reads where the text stops early
    problem: str = ""  # for /context: what is missing from it, and why


def budget(context: int) -> int:
    """The tokens that all sections share: 682 of 4,096, and about a third of a large context."""
    return min(max((context - 2048) // 3, 100), MAX_BUDGET)


def fitted(sections: Sequence[PromptSection], room: int) -> list[PromptSection]:
    """The same, in `room` tokens. Each gets a share by priority and passes on what it leaves."""
    sizes = [tokens.estimate(section.text) for section in sections]
    weights = [max(section.priority, 1) for section in sections]
    result, waiting = list(sections), sum(weights)
    for index in sorted(range(len(sections)), key=lambda i: sizes[i] / weights[i]):
        section, share = sections[index], int(room * weights[index] / waiting)
        if sizes[index] > share:
            start = tokens.head(section.text, share - tokens.estimate(section.cut_note) - 1)
            lost = f"{len(section.text) - len(start):,} of {len(section.text):,} characters"
            result[index] = replace(
                section,
                text=start and f"{start}\n{section.cut_note}",
                problem=f"The last {lost} were cut to fit.",
            )
        room, waiting = room - min(sizes[index], share), waiting - weights[index]
    return result
