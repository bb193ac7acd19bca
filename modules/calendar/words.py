"""Events in words, and words as events."""

import re
from datetime import date, datetime, time, timedelta

from core import UserError, when
from core.when.moments import add_months
from core.when.words import LENGTH, MONTH

from .event import Occurrence

MAX_TYPED = 2000
MAX_DAYS = 400

_ALERT = re.compile(
    rf",? (?:no alerts?|(?:alert|remind)(?: me)? ({LENGTH})(?: before| ahead| early)?)\.?$", re.I
)
_PLACE = re.compile(r",? (?:@ ?|(?<!ook )at (?=[A-Z]))(.+)")


def named(each: Occurrence) -> str:
    return each.title + (f" at {each.place}" if each.place else "")


def hours(each: Occurrence) -> str:
    if each.all_day:
        return "all day"
    return f"{each.start:%H:%M}" + (f"–{each.end:%H:%M}" if each.end != each.start else "")


def timing(each: Occurrence, now: datetime) -> str:
    """For example "Fri 13 Mar 14:00–15:00"."""
    day = when.describe(each.start, now, has_time=False)
    if each.all_day:
        last = each.end - timedelta(1)
        return (
            f"{day} to {when.describe(last, now, False)}"
            if last > each.start
            else f"{day}, all day"
        )
    if each.end - each.start >= timedelta(1):
        return f"{when.describe(each.start, now)} to {when.describe(each.end, now)}"
    return f"{day} {hours(each)}"


def alerts(leads: tuple[float, ...], all_day: bool = False) -> str:
    if not leads:
        return "no alert"
    lead = timedelta(seconds=abs(leads[0]))
    if leads[0] < 0 and all_day and not lead.days:
        return f"alert at {datetime.min + lead:%H:%M}"
    if leads[0] < 0:
        return f"alert {when.describe_length(lead)} into it"
    return f"alert {when.describe_length(lead)} before" if lead else "alert at the start"


def read_alert(text: str) -> list[timedelta]:
    text = re.sub(r" (?:before|ahead|early)$", "", text.strip().lower())
    if text in ("off", "none", "no", "never", "false"):
        return []
    lead = timedelta() if re.fullmatch(r"0(?: ?m\w*)?|(?:at )?start", text) else when.duration(text)
    if lead > timedelta(60):
        raise UserError("An alert can come 60 days ahead at most.")
    return [lead]


def read_event(typed: str, now: datetime) -> tuple[str, when.When | None, str, str]:
    """The title, time, place and alert of "Dentist friday 2pm at Smile, alert 1h before"."""
    if len(typed) > MAX_TYPED:
        raise UserError(f"That is over the limit of {MAX_TYPED:,} characters.")
    text, alert, place = " ".join(typed.split()), "", ""
    if found := _ALERT.search(text):
        text, alert = text[: found.start()], found[1] or "off"
    text, moment = when.extract(text, now, spans=True)
    if found := _PLACE.search(text):
        text, place = text[: found.start()], found[1]
    return text, moment, place, alert


def read_days(text: str, now: datetime) -> tuple[date, date] | None:
    """The first day meant and the day after the last; None if `text` is no time at all."""
    text, today = " ".join(text.lower().split()), now.date()
    if text in ("", "week", "upcoming", "soon"):
        return today, today + timedelta(7)
    if found := re.fullmatch(r"(?:the )?(this |next |last )?(week|month|weekend|year)", text):
        step = {"next ": 1, "last ": -1}.get(found[1], 0)
        if found[2].startswith("week"):
            monday = today + timedelta(7 * step - today.weekday())
            return monday + timedelta(5 if found[2] == "weekend" else 0), monday + timedelta(7)
        months = 12 if found[2] == "year" else 1
        first = today.replace(day=1, month=1 if months == 12 else today.month)
        return add_months(first, step * months), add_months(first, (step + 1) * months)
    if found := re.fullmatch(rf"(?:the )?(?:next |coming )?({LENGTH})", text):
        return today, today + timedelta(min(when.duration(found[1]).days or 1, MAX_DAYS))
    if found := re.fullmatch(rf"(?:in )?({MONTH}(?: \d{{4}})?)", text):
        first = when.parse(f"1 {found[1]}", now, allow_past=True).start.date()
        return first, add_months(first, 1)
    if not when.is_phrase(text):
        return None
    moment = when.parse(text, now, allow_past=True, spans=True)
    first = moment.start.date() if moment.has_day else today
    last = moment.end.date() if moment.end and not moment.has_time else first + timedelta(1)
    return first, min(last, first + timedelta(MAX_DAYS))


def edges(first: date, after: date, now: datetime) -> tuple[float, float]:
    return (
        when.at_wall(first, time(), now.tzinfo).timestamp(),
        when.at_wall(after, time(), now.tzinfo).timestamp(),
    )
