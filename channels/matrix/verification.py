"""Emoji verification (m.sas.v1), answering an owner's request in a room or to the device.

matrix-nio 0.26 has its own, but it agrees only with itself: it writes the commitment in hex and
shifts the emoji. This follows the specification, and leaves the cryptography to vodozemac.
"""

import base64
import hashlib
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import nio
import vodozemac
from nio.crypto import Sas

from core import UserError
from core.base.text import literal
from core.channel import Undeliverable
from core.relay import Outgoing, RelayChannel

from .messages import Content, part
from .session import Session

PREFIX = "m.key.verification."
SECONDS = 600
AGREEMENT, MAC = "curve25519-hkdf-sha256", "hkdf-hmac-sha256.v2"


@dataclass
class _Attempt:
    id: str
    device: Any  # the other side's, with its keys as they were at the start
    room: str  # empty if it goes from device to device
    began: float = field(default_factory=time.monotonic)
    ours: Any = None  # this side's key pair, once the start is accepted
    shared: Any = None
    emoji: str = ""
    shown: bool = False
    confirmed: bool = False  # the owner saw the same emoji
    proven: bool = False  # the other side's keys were right


class Verifier:
    def __init__(self, channel: RelayChannel, session: Session) -> None:
        self._channel = channel
        self._session = session
        self._client = session.client
        self._attempt: _Attempt | None = None

    # The owner's side

    def describe(self) -> str:
        attempt = self._ready()
        attempt.shown = True
        who = f"{literal(attempt.device.user_id)} ({literal(attempt.device.id)})"
        return f"Does {who} show these?\n\n{attempt.emoji}\n\n`/verify yes` or `/verify no`"

    async def decide(self, same: bool) -> str:
        attempt = self._ready()
        if not same:
            await self._cancel(attempt, "m.mismatched_sas")
            return "Cancelled. Someone may be between you and Wick, so keep secrets out of there."
        if not attempt.shown:
            return self.describe()
        me, device = self._client.user_id, self._client.device_id
        info = self._mac_info(attempt, me + device, attempt.device.user_id + attempt.device.id)
        key_id, key = f"ed25519:{device}", self._client.olm.account.identity_keys["ed25519"]
        macs = {key_id: attempt.shared.calculate_mac(key, info + key_id)}
        keys = attempt.shared.calculate_mac(key_id, info + "KEY_IDS")
        await self._send(attempt, "mac", {"mac": macs, "keys": keys})
        attempt.confirmed = True
        return "Verified." if await self._finish(attempt) else "Good. Now confirm it in your app."

    def _ready(self) -> _Attempt:
        attempt = self._attempt
        if not (attempt and attempt.emoji and time.monotonic() - attempt.began < SECONDS):
            raise UserError("Start verifying Wick by emoji in your Matrix app first.")
        return attempt

    # The other device's side

    async def hear(self, event: Content, room: str = "") -> None:
        content, sender = part(event, "content"), event.get("sender", "")
        kind = str(content.get("msgtype") or event.get("type"))
        if not kind.startswith(PREFIX) or self._channel.door.role_of(sender) != "owner":
            return
        kind = kind.removeprefix(PREFIX)
        in_room = part(content, "m.relates_to").get("event_id") or event.get("event_id")
        id = str(in_room if room else content.get("transaction_id"))
        attempt = self._attempt
        if not (attempt and (attempt.id, attempt.device.user_id) == (id, sender)):
            for_me = content.get("to", self._client.user_id) == self._client.user_id
            opens = for_me and (kind == "request" or (kind == "start" and not room))
            attempt = await self._open(id, sender, content, room) if opens else None
        with suppress(Undeliverable):
            if attempt and (problem := await self._step(attempt, kind, content)):
                await self._cancel(attempt, problem)

    async def _open(self, id: str, sender: str, content: Content, room: str) -> _Attempt | None:
        self._client.olm.users_for_key_query.add(sender)
        await self._session.tend_keys()
        device = self._client.device_store[sender].get(str(content.get("from_device")))
        self._attempt = _Attempt(id, device, room) if device else None
        return self._attempt

    async def _step(self, attempt: _Attempt, kind: str, content: Content) -> str:
        """Gives the code to cancel with, if anything is wrong."""
        match kind:
            case "request":
                ready = {"from_device": self._client.device_id, "methods": ["m.sas.v1"]}
                await self._send(attempt, "ready", ready)
            case "start" if not attempt.ours:
                return await self._accept(attempt, content)
            case "key" if attempt.ours and not attempt.shared:
                return await self._agree(attempt, str(content.get("key")))
            case "mac" if attempt.shared:
                if not self._proves(attempt, content):
                    return "m.key_mismatch"
                attempt.proven = True
                await self._finish(attempt)
            case "cancel":
                self._attempt = None
            case "start" | "key" | "mac":
                return "m.unexpected_message"
        return ""

    async def _accept(self, attempt: _Attempt, start: Content) -> str:
        needs = {
            "key_agreement_protocols": AGREEMENT,
            "hashes": "sha256",
            "message_authentication_codes": MAC,
            "short_authentication_string": "emoji",
        }
        if start.get("method") != "m.sas.v1" or not all(
            isinstance(start.get(key), list) and need in start[key] for key, need in needs.items()
        ):
            return "m.unknown_method"
        attempt.ours = vodozemac.Sas()
        promised = attempt.ours.public_key.to_base64() + nio.Api.to_canonical_json(start)
        commitment = base64.b64encode(hashlib.sha256(promised.encode()).digest())
        accept = {
            "method": "m.sas.v1",
            "key_agreement_protocol": AGREEMENT,
            "hash": "sha256",
            "message_authentication_code": MAC,
            "short_authentication_string": ["decimal", "emoji"],
            "commitment": commitment.decode().rstrip("="),
        }
        await self._send(attempt, "accept", accept)
        return ""

    async def _agree(self, attempt: _Attempt, their_key: str) -> str:
        our_key, client, them = attempt.ours.public_key.to_base64(), self._client, attempt.device
        try:
            theirs = vodozemac.Curve25519PublicKey.from_base64(their_key)
            attempt.shared = attempt.ours.diffie_hellman(theirs)
        except (vodozemac.KeyException, vodozemac.SasException):
            return "m.invalid_message"
        sides = [them.user_id, them.id, their_key, client.user_id, client.device_id, our_key]
        info = "|".join(["MATRIX_KEY_VERIFICATION_SAS", *sides, attempt.id])
        indices = attempt.shared.bytes(info).emoji_indices
        attempt.emoji = " · ".join(" ".join(Sas.emoji[index]) for index in indices)
        await self._send(attempt, "key", {"key": our_key})
        if attempt.room:
            hint = Outgoing(
                attempt.room, "To see my emoji, type `/verify` in my terminal or web UI."
            )
            await self._channel.deliver(secrets.token_hex(10), hint)
        return ""

    def _proves(self, attempt: _Attempt, content: Content) -> bool:
        them, macs = attempt.device, part(content, "mac")
        me = self._client.user_id + self._client.device_id
        info, key_id = self._mac_info(attempt, them.user_id + them.id, me), f"ed25519:{them.id}"
        expected = (
            attempt.shared.calculate_mac(",".join(sorted(macs)), info + "KEY_IDS"),
            attempt.shared.calculate_mac(them.ed25519, info + key_id),
        )
        return expected == (content.get("keys"), macs.get(key_id))

    @staticmethod
    def _mac_info(attempt: _Attempt, sender: str, receiver: str) -> str:
        return f"MATRIX_KEY_VERIFICATION_MAC{sender}{receiver}{attempt.id}"

    async def _finish(self, attempt: _Attempt) -> bool:
        if done := attempt.confirmed and attempt.proven:
            self._attempt = None
            self._client.verify_device(attempt.device)
            await self._send(attempt, "done", {})
        return done

    async def _cancel(self, attempt: _Attempt, code: str) -> None:
        self._attempt = None
        await self._send(attempt, "cancel", {"code": code, "reason": "Wick cancelled it."})

    async def _send(self, attempt: _Attempt, kind: str, content: Content) -> None:
        if attempt.room:
            relation = {"m.relates_to": {"rel_type": "m.reference", "event_id": attempt.id}}
            await self._session.send(attempt.room, PREFIX + kind, content | relation)
        else:
            them, content = attempt.device, content | {"transaction_id": attempt.id}
            message = nio.ToDeviceMessage(PREFIX + kind, them.user_id, them.id, content)
            await self._session.call(self._client.to_device(message))
