"""Telegram's Bot API, by long polling."""

import asyncio
import re
import warnings
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

import telegram
from telegram import error as errors
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from core import SetupNeeded, UserError, markup
from core.base.text import clip
from core.channel import Undeliverable
from core.relay import Incoming, Media, Outgoing, Platform, RateLimited, RelayChannel, http

from . import updates

POLL_SECONDS = 25
ALBUM_SECONDS = 1.0
GROUP_GAP = 3.0  # 20 messages a minute
MAX_HTML_BYTES = 32_768
MAX_ENTITIES = 100  # formatting past these is ignored
MAX_COMMANDS = 100
# A preview would have Telegram fetch any address that the model was led to write.
NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)

# Both types of `retry_after` are handled below.
warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)


class TelegramPlatform(Platform):
    limit = 4096
    file_limit = 50_000_000

    def __init__(self, channel: RelayChannel) -> None:
        super().__init__(channel)
        root = http.base_url(channel.config["api_url"], "channels.telegram.api_url")
        request = HTTPXRequest(connect_timeout=15, read_timeout=30, media_write_timeout=120)
        self._request = request
        self._bot = telegram.Bot(
            channel.config["token"],
            base_url=f"{root}/bot",
            base_file_url=f"{root}/file/bot",
            request=request,
            get_updates_request=request,
        )
        self._username = ""
        self._menu: list[tuple[str, str]] = []

    async def check(self) -> str:
        with _explained():
            return f"it is @{(await self._bot.get_me()).username}."

    async def close(self) -> None:
        await self._request.shutdown()

    # Listening

    async def listen(self) -> None:
        with _explained():
            me = await self._bot.get_me()
            self._username, offset = me.username or "", None
            batch = await self._poll(offset, 0)
            self.channel.connected()
            while True:
                if batch and batch[-1].message and batch[-1].message.media_group_id:
                    await asyncio.sleep(ALBUM_SECONDS)  # for the rest of the album
                    batch = await self._poll(offset, 0)
                for album in updates.albums(batch):
                    if press := album[0].callback_query:
                        await self._pressed(press)
                    elif message := updates.read(album, me, self.channel.manager.commands.all()):
                        await self.channel.receive(message)
                    offset = album[-1].update_id + 1
                await self._update_menu()
                batch = await self._poll(offset, POLL_SECONDS)

    async def _poll(self, offset: int | None, seconds: int) -> tuple[telegram.Update, ...]:
        """Asking from `offset` tells Telegram to forget all that came before."""
        kinds = ["message", "callback_query"]
        return await self._bot.get_updates(offset, timeout=seconds, allowed_updates=kinds)

    async def _pressed(self, press: telegram.CallbackQuery) -> None:
        under = press.message
        if under and (command := self.channel.button_command(press.data or "")):
            await self.channel.receive(
                Incoming(
                    id=f"press:{press.id}",
                    room=updates.room_of(under)
                    if isinstance(under, telegram.Message)
                    else str(under.chat.id),
                    sender=str(press.from_user.id),
                    name=press.from_user.full_name,
                    text=command,
                    group=under.chat.type != "private",
                )
            )
        with suppress(errors.TelegramError):  # it only stops the button's spinner
            await press.answer()

    async def _update_menu(self) -> None:
        menu = [
            (name, clip(command.forms[0][1] if command.forms else "", 256) or name)
            for name, command in sorted(self.channel.manager.commands.all().items())
            if re.fullmatch("[a-z0-9_]{1,32}", name)
        ][:MAX_COMMANDS]
        if menu != self._menu:
            self._menu = menu
            try:
                await self._bot.set_my_commands(menu)
            except errors.TelegramError as error:
                self.channel.log("telegram", f"The command menu could not be set: {error}")

    async def download(self, media: Media) -> bytes:
        with _explained():
            return bytes(await (await self._bot.get_file(media.source)).download_as_bytearray())

    # Sending

    async def post(self, message: Outgoing) -> str:
        async def send(**place: Any) -> Any:
            return await self._formatted(partial(self._bot.send_message, **place), message)

        return str((await self._in_room(send, message)).message_id)

    async def edit(self, id: str, message: Outgoing) -> None:
        async def edit(chat_id: int, **place: Any) -> None:
            method = partial(self._bot.edit_message_text, chat_id=chat_id, message_id=int(id))
            try:
                await self._formatted(method, message)
            except errors.BadRequest as error:
                if "not modified" not in error.message:
                    raise

        await self._in_room(edit, message)

    async def upload(self, message: Outgoing, name: str, data: bytes) -> None:
        await self._in_room(partial(self._bot.send_document, document=data, filename=name), message)

    async def delete(self, id: str, room: str) -> None:
        with _explained():
            await self._bot.delete_message(_place(room)["chat_id"], int(id))

    async def typing(self, room: str, on: bool) -> None:
        if on:
            await self._bot.send_chat_action(action="typing", **_place(room))

    async def _formatted(self, method: Callable[..., Awaitable[Any]], message: Outgoing) -> Any:
        keys = [
            telegram.InlineKeyboardButton(
                b.label, callback_data=self.channel.button_data(b.command)
            )
            for b in message.buttons
        ]
        rows = [keys[start : start + 2] for start in range(0, len(keys), 2)]
        keyboard = telegram.InlineKeyboardMarkup(rows) if rows else None
        send = partial(method, reply_markup=keyboard, link_preview_options=NO_PREVIEW)
        try:
            return await send(text=markup.to_inline_html(message.text), parse_mode="HTML")
        except errors.BadRequest as error:
            if "entit" not in error.message.lower():
                raise
            return await send(text=markup.to_plain(message.text))

    async def _in_room(self, send: Callable[..., Awaitable[Any]], message: Outgoing) -> Any:
        place = _place(message.room)
        if message.anchor:
            place["reply_parameters"] = telegram.ReplyParameters(
                int(message.anchor), allow_sending_without_reply=True
            )
        with _explained():
            try:
                return await send(**place)
            except errors.ChatMigrated as moved:
                return await send(chat_id=moved.new_chat_id)
            except errors.BadRequest as error:
                if not re.search("(?i)thread not found|topic_(closed|deleted)", error.message):
                    raise
                return await send(chat_id=place["chat_id"])

    async def direct_room(self, user: str) -> str:
        if not user.isdecimal():
            raise SetupNeeded("`channels.telegram.owners` takes numeric ids. /pair adds yours.")
        return user

    def fits(self, text: str) -> bool:
        html = markup.to_inline_html(text)
        return (
            markup.utf16_length(markup.to_plain(text)) <= self.limit
            and len(html.encode()) <= MAX_HTML_BYTES
            and html.count("</") <= MAX_ENTITIES
        )

    def lane(self, room: str) -> tuple[str, float]:
        return room.partition("/")[0], GROUP_GAP if room.startswith("-") else self.gap

    def how_to_pair(self, code: str) -> str:
        link = f"open <https://t.me/{self._username}?start={code}>, or " if self._username else ""
        return f"{link}send `/pair {code}` to your bot."


def _place(room: str) -> dict[str, Any]:
    chat, _, topic = room.partition("/")
    return {"chat_id": chat, "message_thread_id": int(topic) if topic else None}


@contextmanager
def _explained() -> Iterator[None]:
    """The library's errors as the relay's. They are not chained: some hold the token."""
    try:
        yield
    except errors.InvalidToken:
        raise SetupNeeded(
            "Telegram does not accept the token. Copy it again from @BotFather, "
            "then use `/config channels.telegram.token TOKEN`."
        ) from None
    except errors.Conflict as error:
        raise UserError(
            "This bot has a webhook, so Wick cannot fetch its messages (409). "
            "Remove it with the Bot API's deleteWebhook, or give Wick a bot of its own."
            if "webhook" in error.message.lower()
            else "Another program is fetching this bot's messages (409). "
            "Stop it, or give Wick a bot of its own."
        ) from None
    except errors.RetryAfter as error:
        wait = error.retry_after
        raise RateLimited(wait.total_seconds() if isinstance(wait, timedelta) else wait) from None
    except (errors.Forbidden, errors.BadRequest) as error:
        raise Undeliverable(error.message) from None
    except errors.TelegramError as error:
        raise UserError(f"Telegram cannot be reached: {clip(error.message, 200)}") from None
