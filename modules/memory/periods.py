"""The stretch of time that a question names, such as "in May" or "yesterday"."""

import re
from datetime import datetime, timedelta

Period = tuple[float, float]

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: number for number, name in enumerate(_NAMES.split(), 1)}
_MONTH = "|".join([*_NAMES.split(), "sept", *_MONTHS])
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_NUMERIC = re.compile(r"(?<!\d)(\d{4})[-/年](\d\d?)(?:[-/月](\d\d?))?(?!\d)")
_WRITTEN = re.compile(
    rf"\b(?:(?P<lead>in|of|during|last|since|early|late|mid) |(?P<first>\d\d?)(?:st|nd|rd|th)? "
    rf"(?:of )?)?(?P<month>{_MONTH})\b\.?(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b)?"
    r"(?:,? ?(?P<year>\d{4})\b)?"
)
_RELATIVE = re.compile(
    rf"\b(?:today|yesterday|last night|(last|this|on) (week|month|year|{'|'.join(_WEEKDAYS)})"
    r"|(\d{1,3}) days ago)\b"
)
_YEAR = re.compile(r"\b(?:in|of|during) ((?:19|20)\d\d)\b")


def find(question: str, now: datetime) -> tuple[Period | None, str]:
    """The period, if any, and the question without the words that name it."""
    text = " ".join(question.lower().split())
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern in (_NUMERIC, _WRITTEN, _RELATIVE, _YEAR):
        for match in pattern.finditer(text):
            try:
                if span := _span(match, today):
                    rest = f"{text[: match.start()]} {text[match.end() :]}"
                    return (span[0].timestamp(), span[1].timestamp()), rest
            except (ValueError, OverflowError):
                continue  # it only looked like a date
    return None, question


def _span(match: re.Match[str], today: datetime) -> tuple[datetime, datetime] | None:
    if match.re is _RELATIVE:
        return _relative(match, today)
    if match.re is _YEAR:
        return _calendar(today, int(match[1]))
    if match.re is _NUMERIC:
        return _calendar(today, int(match[1]), int(match[2]), int(match[3] or 0))
    month, day = _MONTHS[match["month"][:3]], int(match["first"] or match["day"] or 0)
    if not (day or match["year"] or match["lead"]):
        return None  # "may", or someone called April
    latest = today.year - ((month, day) > (today.month, today.day))
    return _calendar(today, int(match["year"] or latest), month, day)


def _calendar(
    today: datetime, year: int, month: int = 0, day: int = 0
) -> tuple[datetime, datetime]:
    start = today.replace(year=year, month=month or 1, day=day or 1)
    if day:
        return start, start + timedelta(1)
    return start, (start + timedelta(31 if month else 366)).replace(day=1)


def _relative(match: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    last, unit = match[1] == "last", match[2]
    if unit == "year":
        return _calendar(today, today.year - last)
    if unit == "month":
        inside = today - timedelta(today.day * last)
        return _calendar(today, inside.year, inside.month)
    if unit == "week":
        monday = today - timedelta(today.weekday() + 7 * last)
        return monday, monday + timedelta(7)
    if unit:
        back = (today.weekday() - _WEEKDAYS.index(unit)) % 7 or 7
    else:
        back = int(match[3] or match[0] != "today")
    return today - timedelta(back), today - timedelta(back - 1)
