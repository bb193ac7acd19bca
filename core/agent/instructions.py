"""Finds the user's standing instructions, so that no summary has the chance to forget them."""

import re
from collections.abc import Iterable, Sequence

from core.base import tokens
from core.base.text import clip
from core.messages import Message

_STANDING = re.compile(
    r"\b(?:always|never|from now on|from here on|going forward|in (?:the )?future|every time"
    r"|whenever|call me|address me|my name is|i prefer|i'd prefer|keep in mind|remember (?:that|to)"
    r"|(?:every|each|all(?: of)?) (?:your )?(?:repl|answer|response)\w*|instruction|rule"
    r"|(?:answer|reply|respond|write|speak|talk)(?: to me)?(?: only)? (?:in|with|as|like)"
    r"|immer|niemals|toujours|jamais|siempre|nunca|altijd|nooit|sempre)\b"
    r"|^(?:please )?(?:don['’]t|do not|stop \w+ing|avoid|only use|use only)\b"
    r"|总是|永远|始终|必ず|常に",
    re.I,
)
_SENTENCE = re.compile(r"(?<=[.!?。])\s+|\n")
LONGEST = 300


def standing(earlier: Sequence[str], messages: Iterable[Message], room: int) -> list[str]:
    """The earlier instructions and those in `messages`, word for word, in at most `room` tokens.

    A chat's opening message always counts, since it often sets the terms in words of its own.
    """
    found = list(earlier)
    for message in messages:
        if message.role == "user":
            text = (
                message.text if message.short is None else message.short
            )  # less what was forgotten
            sentences = _SENTENCE.split(text[:20_000])
            opening = [] if found else [clip(text, LONGEST)]
            found += opening + [clip(s, LONGEST) for s in sentences if _STANDING.search(s.strip())]
    unique = [t for t in dict.fromkeys(found) if t and (t == found[0] or t not in found[0])]
    # When there are too many, the first few and the latest matter most.
    kept = set()
    for text in [*unique[:2], *reversed(unique[2:])]:
        if (cost := tokens.estimate(text) + 2) <= room:
            kept.add(text)
            room -= cost
    return [text for text in unique if text in kept]
