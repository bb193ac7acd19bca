"""Reading what follows `/remind` and `/snooze`."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from core import UserError, when
from core.when.words import LENGTH, UNIT

MAX_CHARS = 5000
UNTIL = re.compile("^(?:until|till?|to|by) ", re.I)

_LEAD = re.compile(r"(?:please\s+)?(?:remind\s+)?(?:(?:me|us)\b,?\s*)?", re.I)
_LINK = re.compile(r"(?:to|that|about|of)\s+", re.I)
_JOIN = r"(?:, ?| )(?:and |then |--)?"
_WISHES = {
    "nag": rf"{_JOIN}(?:(?:nag(?: me)?|keep (?:nagging|reminding)(?: me)?)(?: every ({LENGTH}))?"
    r"(?: until (?:i'm |it's )?done)?|until (?:i'm |it's )?done)",
    "urgent": r"(?:, ?| --| \()urgent\)?",
    "allow": r" --allow[ =]([\w*]+(?:, ?[\w*]+)*)",
}
# After one of these, "on telegram" is where to do it, not where to hear about it.
_MESSAGING = re.compile(
    r"\b(?:message|msg|text|call|ping|dm|reply|answer|post|write|send|ask|tell|check|join)\b", re.I
)


@dataclass
class Wish:
    text: str
    when: when.When
    channel: str = ""
    nag: float | None = None  # seconds; 0 for the usual pace
    urgent: bool = False
    allow: tuple[str, ...] = ()


def read(typed: str, now: datetime, channels: dict[str, bool], example: str) -> Wish:
    """`channels` says of each channel whether it is on."""
    if len(typed) > MAX_CHARS:
        raise UserError(f"That is over the limit of {MAX_CHARS:,} characters.")
    text = _LEAD.sub("", " ".join(typed.split()), count=1)
    found: dict[str, str] = {}
    channel = ""
    for _ in range(len(_WISHES) + 1):  # they come in any order
        for name, pattern in _WISHES.items():
            if match := re.search(rf"{pattern}[.!]?$", text, re.I):
                text, found[name] = text[: match.start()], "".join(match.groups(""))
        if not channel:
            text, channel = _without_channel(text, channels)
    text, time = _without_time(text, now)
    if not channel:
        text, channel = _without_channel(text, channels)
    text = text[link.end() :] if (link := _LINK.match(text)) else text
    if time is None:
        raise when.Unclear(f"When should that be? For example: `{example}`")
    if not text:
        raise UserError(f"What should it say? For example: `{example}`")
    nag = found.get("nag")
    seconds = None if nag is None else when.duration(nag).total_seconds() if nag else 0
    if seconds == 0 and time.repeat and time.repeat.unit == "second":
        # "every 10 minutes until done" is one reminder, at that pace.
        seconds, time = time.repeat.every, replace(time, repeat=None)
    allow = tuple(re.findall(r"[\w*]+", found.get("allow", "")))
    return Wish(text, time, channel, seconds, "urgent" in found, allow)


def read_snooze(text: str, waiting: Collection[int], known: Collection[int]) -> tuple[str, str]:
    """Which reminder and how long; either may be missing. A bare number is an id or minutes."""
    words = text.split()[:30]
    if text in map(str, waiting):
        return text, ""
    numbered = len(words) > 1 and words[0] in map(str, known)
    # In "3 tomorrow" the number is an id, but not in "3 hours".
    first = 1 if numbered and not re.fullmatch(UNIT, words[1].lower()) else 0
    for cut in (*range(first, len(words)), 0):
        if _is_time(phrase := UNTIL.sub("", " ".join(words[cut:]))):
            return " ".join(words[:cut]), phrase
    return text, ""


def _is_time(phrase: str) -> bool:
    try:
        return when.is_phrase(phrase) or bool(when.duration(phrase))
    except when.Unclear:
        return False


def _without_time(text: str, now: datetime) -> tuple[str, when.When | None]:
    rest, time = when.extract(text, now)
    if time:
        return rest, time
    # Here, unlike in a task's title, a bare "10m" or "9" can only say when.
    if lead := re.match(rf"(?:for )?({LENGTH})[,:]?(?: |$)", text, re.I):
        return text[lead.end() :], when.parse(lead[1], now)
    if tail := re.search(r" (\d{1,3}(?:\.\d)?(?:m|min|h)|\d\d?h\d\dm?)$", text, re.I):
        return text[: tail.start()], when.parse(tail[1], now)
    if found := re.search(r"^in (\d{1,3}) to | in (\d{1,3})$", text, re.I):
        return text.replace(found[0], "", 1), when.parse(f"{found[1] or found[2]} min", now)
    if lead := re.match(r"(\d[\d./h]{0,9}|sat|sun|wed|morning|afternoon|evening) to ", text, re.I):
        return text[lead.end() :], when.parse(lead[1], now)
    return text, None


def _without_channel(text: str, channels: dict[str, bool]) -> tuple[str, str]:
    name = _names(channels)
    if match := re.match(rf"(?:on|via|in) ({name})\b,? ?", text, re.I):
        return text[match.end() :], match[1].lower()
    if match := re.search(rf",? (via|on) ({name})[.!]?$", text, re.I):
        rest, channel = text[: match.start()], match[2].lower()
        if match[1].lower() == "via" or (channels[channel] and not _MESSAGING.search(rest)):
            return rest, channel
    return text, ""


def _names(channels: Collection[str]) -> str:
    return "|".join(map(re.escape, channels)) or "(?!)"
