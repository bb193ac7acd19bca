import json
import secrets
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any
from urllib.parse import quote

import aiohttp

from core import SetupNeeded, UserError
from core.relay import Incoming, Outgoing, RelayChannel, http

MAX_EVENT_BYTES = 4_000_000
SILENCE_SECONDS = 300  # after this long without even a heartbeat, the stream counts as dead
TOKEN = "channels.cloud_im.token"


class CloudImPlatform(http.HttpPlatform):
    limit = 4000  # its real limit is not known
    gap = 0.2

    def __init__(self, channel: RelayChannel) -> None:
        super().__init__(channel)
        self._api = http.base_url(channel.config["base_url"], "channels.cloud_im.base_url")
        self._room: str = channel.config["conversation_id"].strip()

    async def check(self) -> str:
        async with await self._open():
            return "the conversation can be read."

    async def listen(self) -> None:
        async with await self._open() as response:
            self.channel.connected()
            async for id, data in _events(response.content):
                if message := self._read(id, data):
                    await self.channel.receive(message)
                if id:
                    self.channel.ledger.note(f"last:{self._room}", id)

    async def _open(self) -> aiohttp.ClientResponse:
        headers = {"Accept": "text/event-stream"}
        if last := self.channel.ledger.get(f"last:{self._room}"):
            headers["Last-Event-ID"] = last
        response = await self.session.get(
            f"{self._api}/api/im/conversations/{quote(self._room, safe='')}/events",
            headers=headers,
            timeout=aiohttp.ClientTimeout(connect=30, sock_read=SILENCE_SECONDS),
            read_bufsize=MAX_EVENT_BYTES,
        )
        if not response.ok:
            response.close()
        if response.status == 404:
            raise SetupNeeded("There is no such conversation. Check its id and the base URL.")
        http.check(response, TOKEN)
        return response

    def _read(self, event_id: str, data: str) -> Incoming | None:
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            return None
        match event:
            case {
                "type": "message.new",
                "payload": {"content": str(text), "sender": {"id": str() | int()} as sender} as new,
            } if text.strip() and sender.get("type") != "agent":
                # With no id, a repeat cannot be told from someone saying the same again.
                id = new.get("id") or event_id or secrets.token_hex(10)
                return Incoming(
                    id=f"{self._room}:{id}",
                    room=self._room,
                    sender=str(sender["id"]),
                    text=text,
                    group=self.channel.config["shared"],
                )
        return None

    async def post(self, message: Outgoing) -> str:
        url = f"{self._api}/api/im/messages/{quote(message.room, safe='')}"
        body: dict[str, Any] = {"content": message.text, "type": "text"}
        async with self.session.post(url, json=body) as response:
            http.check(response, TOKEN)
        return ""

    async def direct_room(self, user: str) -> str:
        return self._room

    def how_to_pair(self, code: str) -> str:
        if self.channel.config["shared"]:
            return "a code is not taken in a shared conversation. List the id in `owners`."
        return super().how_to_pair(code)


async def _events(lines: AsyncIterable[bytes]) -> AsyncIterator[tuple[str, str]]:
    """The id and data of each server-sent event."""
    id, data, size = "", list[str](), 0
    async for raw in lines:
        line = raw.decode("utf-8-sig", "replace").rstrip("\r\n")
        name, _, value = line.partition(":")
        if (size := size + len(raw)) > MAX_EVENT_BYTES:
            raise UserError("An event is larger than the limit of 4 MB.")
        if not line:
            if data:
                yield id, "\n".join(data)
            id, data, size = "", [], 0
        elif name == "data":
            data.append(value.removeprefix(" "))
        elif name == "id":
            id = value.removeprefix(" ")


class CloudIm(RelayChannel):
    """Chat with Wick in one Prismer Cloud IM conversation."""

    enabled_by_env = ["PRISMER_IM_BASE_URL", "PRISMER_IM_CONVERSATION_ID", "PRISMER_IM_TOKEN"]
    formatting = "The user writes from a chat app. Markdown works."
    platform_class = CloudImPlatform
    settings = {
        "base_url": {
            "default": "",
            "required": True,
            "env": "PRISMER_IM_BASE_URL",
            "description": "The server's address, without /api/im.",
        },
        "conversation_id": {
            "default": "",
            "required": True,
            "env": "PRISMER_IM_CONVERSATION_ID",
            "description": "The conversation that Wick takes part in.",
        },
        "token": {
            "type": "secret",
            "default": "",
            "required": True,
            "env": "PRISMER_IM_TOKEN",
            "description": "The token of Wick's agent account.",
        },
        "owners": {
            "default": [],
            "live": True,
            "env": "PRISMER_IM_OWNERS",
            "description": "Your user ids. /pair fills this in.",
        },
        "guests": {
            "default": [],
            "live": True,
            "description": "The ids of others who may chat, without your data or tools.",
        },
        "shared": {
            "default": False,
            "description": "Others read this conversation, so keep your data out of it.",
        },
    }
