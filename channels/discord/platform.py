"""Sending to Discord, and keeping a client connected to it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import discord

from core import SetupNeeded, UserError, markup
from core.base.text import clip
from core.channel import NotNow, Undeliverable
from core.relay import Media, Outgoing, Platform, RateLimited, RelayChannel, http

from .client import Client

BAD_TOKEN = (
    "Discord does not accept the token. Reset it on the Bot page of the Developer Portal, "
    "then use `/config channels.discord.token TOKEN`."
)
NO_INTENT = (
    "Discord does not let this bot read messages. Switch on Message Content Intent on the Bot "
    "page of the Developer Portal, then use `/channel discord on`."
)
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    attach_files=True,
)

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # Wick joins no calls


class DiscordPlatform(Platform):
    limit = 2000
    file_limit = 10_000_000

    def __init__(self, channel: RelayChannel) -> None:
        super().__init__(channel)
        self._client: Client | None = None
        self._deferred: dict[str, discord.Interaction] = {}  # commands that wait for their reply

    async def listen(self) -> None:
        async with Client(self.channel, self._deferred) as self._client:
            with _explained():
                await self._client.login(self.channel.config["token"])
                await self._client.connect()

    async def check(self) -> str:
        async with Client(self.channel, {}) as client:
            with _explained():
                await client.login(self.channel.config["token"])
            flags = client.application_flags
            if not (flags.gateway_message_content or flags.gateway_message_content_limited):
                raise SetupNeeded(NO_INTENT)
            return f"it is {client.user}."

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def download(self, media: Media) -> bytes:
        async with http.session("", 120) as session, session.get(media.source) as response:
            if not response.ok:
                raise UserError(f"Discord answered {response.status}.")
            return await response.read()

    async def post(self, message: Outgoing) -> str:
        content = self._content(message)
        with _explained():
            if (waiting := self._deferred.get(message.anchor)) and not waiting.is_expired():
                with suppress(discord.NotFound):
                    id = await self._fill_in(waiting, content)
                    self._deferred.pop(message.anchor, None)
                    return id
            self._deferred.pop(message.anchor, None)
            room = self._room(message.room)
            if message.anchor.isdecimal():
                asked = room.get_partial_message(int(message.anchor))
                content["reference"] = asked.to_reference(fail_if_not_exists=False)
            # A preview would have Discord fetch any address that the model was led to write.
            return str((await room.send(**content, nonce=message.nonce, suppress_embeds=True)).id)

    async def _fill_in(self, deferred: discord.Interaction, content: dict[str, Any]) -> str:
        """As `edit_original_response`, which has no way to keep previews off."""
        route = discord.http.Route(
            "PATCH",
            "/webhooks/{webhook_id}/{webhook_token}/messages/@original",
            webhook_id=deferred.application_id,
            webhook_token=deferred.token,
        )
        flags = discord.MessageFlags(suppress_embeds=True)
        with discord.http.handle_message_parameters(**content, flags=flags) as request:
            return str((await self._connected().http.request(route, json=request.payload))["id"])

    async def edit(self, id: str, message: Outgoing) -> None:
        with _explained():
            old = self._room(message.room).get_partial_message(int(id))
            await old.edit(**self._content(message))

    async def delete(self, id: str, room: str) -> None:
        with _explained():
            await self._room(room).get_partial_message(int(id)).delete()

    async def upload(self, message: Outgoing, name: str, data: bytes) -> None:
        with _explained():
            file = discord.File(io.BytesIO(data), name)
            await self._room(message.room).send(file=file, nonce=message.nonce)

    async def typing(self, room: str, on: bool) -> None:
        if on:
            await self._room(room).typing()

    async def direct_room(self, user: str) -> str:
        if not user.isdecimal():
            raise SetupNeeded("`channels.discord.owners` takes numeric ids. /pair adds yours.")
        with _explained():
            return str((await self._connected().create_dm(discord.Object(int(user)))).id)

    def fits(self, text: str) -> bool:
        return markup.utf16_length(markup.to_basic_markdown(text)) <= self.limit

    def how_to_pair(self, code: str) -> str:
        send = f"send `/pair {code}` to the bot in a direct message."
        if not (self._client and self._client.application_id) or self._client.guilds:
            return send
        link = discord.utils.oauth_url(self._client.application_id, permissions=PERMISSIONS)
        return f"[add the bot to a server of yours]({link}), then {send}"

    def _connected(self) -> Client:
        if not self._client or self._client.is_closed() or not self._client.user:
            raise NotNow("Discord is not connected.")
        return self._client

    def _room(self, room: str) -> discord.PartialMessageable:
        return self._connected().get_partial_messageable(int(room))

    def _content(self, message: Outgoing) -> dict[str, Any]:
        view = discord.ui.View(timeout=None)
        for button in {button.command: button for button in message.buttons}.values():
            data = self.channel.button_data(button.command)
            view.add_item(discord.ui.Button(label=clip(button.label, 80), custom_id=data))
        view.stop()  # the library then keeps no copy; presses come to `on_interaction`
        return {
            "content": markup.to_basic_markdown(message.text),
            "view": view,
            "allowed_mentions": discord.AllowedMentions.none(),
        }


@contextmanager
def _explained() -> Iterator[None]:
    """The library's errors as the relay's."""
    try:
        yield
    except discord.LoginFailure:
        raise SetupNeeded(BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise SetupNeeded(NO_INTENT) from None
    except discord.ConnectionClosed as error:
        if error.code == 4004:
            raise SetupNeeded(BAD_TOKEN) from None
        raise UserError(f"Discord closed the connection with code {error.code}.") from None
    except discord.RateLimited as error:
        raise RateLimited(error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429:
            raise RateLimited(float(error.response.headers.get("Retry-After", 60))) from None
        if error.status in (400, 403, 404, 413):
            raise Undeliverable(error.text) from None
        raise
    except OSError as error:
        raise UserError(f"Discord cannot be reached: {error}") from None
