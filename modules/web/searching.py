"""Searching, through the owner's SearXNG or else through ddgs."""

from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import msgspec

from core import UserError
from core.base.tasks import TooSlow, in_thread, limited
from core.base.text import clip

from .guard import Guard

MAX_QUERY_CHARS = 400
RESULTS = 6


class Result(NamedTuple):
    title: str
    url: str
    snippet: str


class _Answer(msgspec.Struct):
    results: list[dict[str, Any]]


async def search(query: str, searxng: str, seconds: float) -> list[Result]:
    if searxng:
        rows, fields = await _searxng(searxng, query, seconds), ("title", "url", "content")
    else:
        rows, fields = await _ddgs(query, seconds), ("title", "href", "body")
    results = [Result(*(str(row.get(name) or "") for name in fields)) for row in rows]
    usable = [r for r in results if r.url.startswith(("http://", "https://")) and len(r.url) < 2000]
    return usable[:RESULTS]


async def _searxng(server: str, query: str, seconds: float) -> list[dict[str, Any]]:
    from .fetching import fetch

    base = (server if "://" in server else f"http://{server}").rstrip("/").removesuffix("/search")
    words = query.replace("!!", " ")  # that would redirect the words to another site
    url = f"{base}/search?{urlencode({'q': words, 'format': 'json'})}"
    try:
        answer = await fetch(url, Guard([urlsplit(base).netloc]), seconds)
        return msgspec.json.decode(answer.body, type=_Answer).results
    except (UserError, msgspec.DecodeError) as error:
        advice = "Check modules.web.searxng_url, and that `json` is in its `search.formats`."
        raise UserError(f"SearXNG gave no results. {error} {advice}") from None


async def _ddgs(query: str, seconds: float) -> list[dict[str, Any]]:
    def ask() -> list[dict[str, Any]]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        try:
            return DDGS().text(query, max_results=RESULTS)
        except DDGSException as error:
            if str(error) == "No results found.":
                return []
            raise UserError(f"The search failed: {clip(str(error), 200)}") from None

    try:
        return await limited(in_thread(ask), seconds)
    except TooSlow:
        raise UserError(f"The search did not finish within {seconds:g} seconds.") from None
