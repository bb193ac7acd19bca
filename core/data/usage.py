"""Tokens spent, what they cost, and the daily cap."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from core.base.errors import UserError
from core.config.config import Config
from core.data.database import Database
from core.events import Usage


@dataclass
class Total:
    usage: Usage = Usage()  # noqa: RUF009 (it is frozen)
    requests: int = 0
    cost: float | None = None  # None: no price is set


class Ledger:
    def __init__(self, db: Database, config: Config, now: Callable[[], datetime]) -> None:
        self._db = db
        self._config = config
        self._now = now

    def add(self, model: str, chat: str, usage: Usage) -> None:
        day = self._now().date().isoformat()
        with self._db.transaction(durable=False):
            self._db.execute(
                "INSERT INTO core_usage VALUES (?, ?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET "
                "prompt = prompt + excluded.prompt, completion = completion + excluded.completion, "
                "cached = cached + excluded.cached, requests = requests + 1",
                (day, model, chat, usage.prompt, usage.completion, usage.cached),
            )

    def totals(self, by: Literal["day", "model", "chat"], since: date) -> dict[str, Total]:
        rows = self._db.query(
            f"SELECT {by}, model, sum(prompt), sum(completion), sum(cached), sum(requests) "
            "FROM core_usage WHERE day >= ? GROUP BY 1, 2",
            (since.isoformat(),),
        )
        totals: dict[str, Total] = {}
        for name, model, prompt, completion, cached, requests in rows:
            total = totals.setdefault(name, Total())
            total.usage += Usage(prompt, completion, cached)
            total.requests += requests
            if price := self._config.get("model.prices").get(model):
                read = price.get("input", 0)
                cost = (prompt - cached) * read + cached * price.get("cached", read)
                total.cost = (total.cost or 0) + (cost + completion * price.get("output", 0)) / 1e6
        return totals

    def check_cap(self) -> None:
        tokens, cost = self._config.get("model.daily_tokens"), self._config.get("model.daily_cost")
        if tokens is None and cost is None:
            return
        day = self._now().date()
        today = self.totals("day", day).get(day.isoformat(), Total())
        if tokens is not None and today.usage.prompt + today.usage.completion >= tokens:
            cap, setting = f"{tokens:,} tokens", "daily_tokens"
        elif cost is not None and today.cost is not None and today.cost >= cost:
            cap, setting = f"{cost:g} in cost", "daily_cost"
        else:
            return
        raise UserError(
            f"Today's cap of {cap} is reached, so the model rests until tomorrow. "
            f"Commands still work, and `/config model.{setting} NUMBER` raises the cap."
        )
