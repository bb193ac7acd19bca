"""Streaks that forgive: one miss never ends a streak, only two in a row do."""

from collections import Counter
from collections.abc import Set
from datetime import date, timedelta

DAILY = 7  # times a week


def monday(day: date) -> date:
    return day - timedelta(day.weekday())


def this_week(days: Set[date], today: date) -> int:
    return sum(today - timedelta(back) in days for back in range(today.weekday() + 1))


def streak(days: Set[date], per_week: int, today: date) -> int:
    """The days, or for a weekly target the weeks, that were kept. Today is never a miss."""
    if per_week == DAILY:
        return _run(days, today, timedelta(1))
    weeks = Counter(monday(day) for day in days if day <= today)
    kept = {week for week, times in weeks.items() if times >= per_week}
    return _run(kept, monday(today), timedelta(7))


def _run(kept: Set[date], current: date, step: timedelta) -> int:
    length, misses = int(current in kept), 0
    while misses < 2:
        current -= step
        length, misses = (length + 1, 0) if current in kept else (length, misses + 1)
    return length
