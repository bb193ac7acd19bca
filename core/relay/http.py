"""Plain HTTP, for the services that have no library."""

from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from core.base.errors import SetupNeeded, UserError
from core.channel import Undeliverable
from core.relay.platform import Platform, RateLimited

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession

DEFAULT_WAIT = 10.0  # after a 429 that does not say how long


class HttpPlatform(Platform):
    """A service that takes whole messages of text, with the channel's `token` as a bearer."""

    edits = False
    has_buttons = False

    @cached_property
    def session(self) -> "ClientSession":
        return session(self.channel.config["token"])

    async def close(self) -> None:
        await self.session.close()


def base_url(typed: str, setting: str) -> str:
    """An address as someone typed it, without a slash at its end."""
    url = typed.strip() if "://" in typed else f"https://{typed.strip()}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    except ValueError:
        pass
    raise SetupNeeded(f"`{setting}` should be an address such as https://example.org.")


def session(token: str, seconds: float = 30) -> "ClientSession":
    """aiohttp drops the token if a request is redirected to another server."""
    import aiohttp

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(total=seconds))


def check(response: "ClientResponse", token_setting: str) -> None:
    """Raise whatever tells the relay what to do about a failure."""
    answer = f"{response.url.host} answered {response.status} {response.reason}"
    if response.status in (401, 403):
        raise SetupNeeded(f"{answer}. Set a token that works with `/config {token_setting} TOKEN`.")
    if response.status == 429:
        wait = response.headers.get("Retry-After", "")
        raise RateLimited(float(wait) if wait.isdecimal() else DEFAULT_WAIT)
    if response.status in (400, 413, 422):
        raise Undeliverable(answer)
    if not response.ok:
        raise UserError(f"{answer}.")
