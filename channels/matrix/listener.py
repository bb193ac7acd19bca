"""The sync loop: invitations, and every new event exactly once."""

import time
from contextlib import suppress
from typing import Any

import nio

from core.base.errors import describe
from core.channel import Undeliverable
from core.relay import Incoming, Outgoing, RelayChannel

from . import messages
from .messages import part
from .session import Session
from .verification import Verifier

SYNC_SECONDS = 30
KEY_SECONDS = 10.0  # a message's key may arrive after it
MAX_MISSED = 2000  # events in each room
MAX_INVITES = 100
FILTER = {"room": {"timeline": {"limit": 50}}, "presence": {"types": []}}
UNREADABLE = (
    "I could not decrypt that message. Please send it again. "
    "If that fails too, type `/discardsession` in your app first, and let it send to "
    "unverified devices."
)


class Listener:
    def __init__(self, channel: RelayChannel, session: Session, verifier: Verifier) -> None:
        self._channel = channel
        self._session = session
        self._client = session.client
        self._verifier = verifier
        self._locked: list[tuple[float, str, nio.MegolmEvent]] = []  # each with its deadline

    async def run(self) -> None:
        client, store = self._client, self._channel.store
        mark = f"sync:{client.user_id}:{client.device_id}"
        since, starting = store.get(mark), True
        client.next_batch = ""  # or the library skips an answer that it thinks it has seen
        self._locked.clear()
        await self._session.tend_keys()
        while True:
            seconds = 0 if starting else 1 if self._locked else SYNC_SECONDS
            sync = await self._session.call(client.sync(seconds * 1000, FILTER, since, starting))
            if sync.device_key_count.signed_curve25519 == 0:
                client.olm.uploaded_key_count = 0  # the library overlooks a count of none
            for room in sync.rooms.leave:
                client.rooms.pop(room, None)
            await self._session.tend_keys()
            if arrived := self._session.joining & {*sync.rooms.join, *sync.rooms.leave}:
                self._session.joining -= arrived
                self._channel.manager.couriers.wake()
            await self._invitations(sync.rooms.invite)
            if starting:
                self._channel.connected()
            await self._work_through(sync, since)
            since, starting = sync.next_batch, False
            if not self._locked and store.get(mark) != since:
                with store.db.transaction(durable=False):  # what comes twice is recognised
                    store[mark] = since

    async def _work_through(self, sync: nio.SyncResponse, since: str | None) -> None:
        for event in sync.to_device_events:
            await self._verifier.hear(event.source)
        locked, self._locked = self._locked, []
        for deadline, room, event in locked:
            await self._handle(room, event, deadline)
        # A first sync is all history.
        for room, info in sync.rooms.join.items() if since else ():
            for event in self._since_invited(await self._timeline(room, info.timeline, since)):
                await self._handle(room, event, time.monotonic() + KEY_SECONDS)

    # Rooms

    async def _invitations(self, fresh: dict[str, Any]) -> None:
        """Those of strangers are kept unanswered, in case the settings come to allow them."""
        door, store = self._channel.door, self._channel.store
        before = store.get("invitations", {})
        waiting = dict(before)
        for room, info in fresh.items():
            for event in info.invite_state:
                if getattr(event, "state_key", "") == self._client.user_id:
                    waiting[room] = event.sender
                    # A stranger cannot write to Wick, so a code comes as the room's name.
                    name = getattr(self._client.invited_rooms.get(room), "name", None)
                    may_pair = name and door.role_of(event.sender) != "owner"
                    if may_pair and (welcome := door.pair(event.sender, str(name))):
                        self._channel.postpone("", Outgoing(room, welcome))
        welcome_in = [room for room, inviter in waiting.items() if door.role_of(inviter)]
        self._session.joining.update(set(welcome_in) - self._client.rooms.keys())
        for room in welcome_in:
            try:
                with suppress(Undeliverable):  # it was withdrawn
                    await self._session.join(room)
                del waiting[room]
            except Exception as error:
                self._channel.log("matrix", f"Joining is tried again: {describe(error)}")
        if waiting != before:
            store["invitations"] = dict(list(waiting.items())[-MAX_INVITES:])

    async def _timeline(self, room: str, timeline: nio.Timeline, since: str | None) -> list[Any]:
        """A sync holds only a room's newest events, so the gap before them is fetched."""
        earlier: list[Any] = []
        start = timeline.prev_batch if timeline.limited else None
        with suppress(Undeliverable):
            while start and len(earlier) < MAX_MISSED:
                request = self._client.room_messages(room, start, since, limit=200)
                page = await self._session.call(request)
                earlier += page.chunk
                start = page.end if page.chunk else None
        return [*reversed(earlier), *timeline.events]

    def _since_invited(self, events: list[Any]) -> list[Any]:
        """What was said in a room before Wick was asked in is not said to Wick."""
        arrivals = [
            index
            for index, event in enumerate(events)
            if isinstance(event, nio.RoomMemberEvent)
            and event.state_key == self._client.user_id
            and event.prev_membership not in ("invite", "join")
        ]
        return events[max(arrivals, default=0) :]

    # Events

    async def _handle(self, room: str, event: Any, deadline: float) -> None:
        sender = getattr(event, "sender", "")
        if sender != self._client.user_id and self._channel.door.role_of(sender):
            try:
                await self._dispatch(room, self._decrypted(room, event), deadline)
            except (LookupError, TypeError, ValueError) as error:
                # It would come again after every reconnect, and hold up all that follows.
                self._channel.log("matrix", f"A malformed event was skipped: {describe(error)}")

    async def _dispatch(self, room: str, event: Any, deadline: float) -> None:
        content = part(event.source, "content")
        if isinstance(event, nio.MegolmEvent):
            if time.monotonic() < deadline:
                self._locked.append((deadline, room, event))
            else:
                # In a group it may not be meant for Wick, so one notice covers all with that key.
                id = event.event_id if self.is_direct(room) else f"key:{event.session_id}"
                message = self._incoming(room, event, messages.thread_of(content), id=id)
                await self._channel.tell(message, UNREADABLE)
        elif str(content.get("msgtype", event.source["type"])).startswith("m.key.verification."):
            if self._channel.ledger.first_sight(event.event_id):
                await self._verifier.hear(event.source, room)
        elif isinstance(event, nio.ReactionEvent):
            if button := self._channel.ledger.get(f"button:{event.reacts_to}:{event.key}"):
                thread, command = button
                await self._channel.receive(self._incoming(room, event, thread, text=command))
        elif isinstance(event, nio.RoomMessage):
            await self._message(room, event, content)

    async def _message(self, room: str, event: Any, content: messages.Content) -> None:
        is_edit = part(content, "m.relates_to").get("rel_type") == "m.replace"
        if is_edit or content["msgtype"] == "m.notice":  # notices come from other bots
            return
        me, commands = self._client.user_id, self._channel.manager.commands.all()
        member = self._client.rooms[room].users.get(me)
        words, mentioned = messages.to_me(content, me, member and member.display_name, commands)
        earlier = await self._fetch(room, messages.replied_to(content))
        message = self._incoming(
            room,
            event,
            messages.thread_of(content),
            text=words,
            addressed=self.is_direct(room) or mentioned or earlier.get("sender") == me,
            quote=messages.words_of(part(earlier, "content")),
            media=messages.media_of(content),
            anchor="" if self.is_direct(room) else event.event_id,
        )
        await self._channel.receive(message)

    def _incoming(self, room: str, event: Any, thread: str, **details: Any) -> Incoming:
        return Incoming(
            **{"id": event.event_id, **details},
            room=f"{room} {thread}".strip(),
            sender=event.sender,
            name=self._client.rooms[room].user_name(event.sender) or "",
            group=not self.is_direct(room),
        )

    def is_direct(self, room: str) -> bool:
        """Wick and one other. Someone who is only invited may read along later, so they count."""
        found = self._client.rooms.get(room)
        return bool(found and len(found.users) == 2)

    async def _fetch(self, room: str, id: str) -> messages.Content:
        with suppress(Undeliverable):
            if id:
                found = await self._session.call(self._client.room_get_event(room, id))
                return dict(self._decrypted(room, found.event).source)
        return {}

    def _decrypted(self, room: str, event: Any) -> Any:
        if isinstance(event, nio.MegolmEvent):
            event.room_id = room
            with suppress(nio.EncryptionError):
                return self._client.decrypt_event(event)
        return event
