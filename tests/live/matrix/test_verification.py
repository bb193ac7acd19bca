"""The other side is worked out here from the specification, with none of Wick's or nio's code."""

import base64
import hashlib
import hmac
import json
import re

import nio
import pytest
from Crypto.Hash import SHA256
from Crypto.Protocol import DH, KDF
from Crypto.PublicKey import ECC
from nio.crypto import Sas

from core.testing.harness import until
from tests.live.matrix.homeserver import ok

pytestmark = pytest.mark.live

PREFIX = "m.key.verification."


def unpadded(data):
    return base64.b64encode(data).decode().rstrip("=")


class Phone:
    """The owner's app, asking to verify Wick."""

    def __init__(self, pocket, in_room):
        self.pocket, self.app, self.in_room, self.id = pocket, pocket.app, in_room, "attempt-1"

    async def send(self, kind, content):
        if self.in_room:
            content["m.relates_to"] = {"rel_type": "m.reference", "event_id": self.id}
            await self.app.send(self.app.owner, self.pocket.room, content, PREFIX + kind)
        else:
            content["transaction_id"] = self.id
            ok(
                await self.me.to_device(
                    nio.ToDeviceMessage(PREFIX + kind, self.app.bot, "*", content)
                )
            )
        return content

    async def hear(self, kind):
        found = await until(lambda: [e for e in self.app.heard if e["type"] == PREFIX + kind])
        return found[0]["content"]

    async def exchange_keys(self):
        """Gives the names of the emoji that the app shows."""
        me = self.me = await self.app.person(self.app.owner)
        request = {"from_device": me.device_id, "methods": ["m.sas.v1"]}
        if self.in_room:
            request |= {"msgtype": PREFIX + "request", "body": "Verify?", "to": self.app.bot}
            self.id = await self.app.send(self.app.owner, self.pocket.room, request)
        else:
            await self.send("request", request)
        self.wick = me.device_store[self.app.bot][(await self.hear("ready"))["from_device"]]
        start = {
            "from_device": me.device_id,
            "method": "m.sas.v1",
            "key_agreement_protocols": ["curve25519-hkdf-sha256"],
            "hashes": ["sha256"],
            "message_authentication_codes": ["hkdf-hmac-sha256.v2"],
            "short_authentication_string": ["decimal", "emoji"],
        }
        start = json.dumps(await self.send("start", start), sort_keys=True, separators=(",", ":"))
        commitment, pair = (
            (await self.hear("accept"))["commitment"],
            ECC.generate(curve="Curve25519"),
        )
        mine = unpadded(pair.public_key().export_key(format="raw"))
        await self.send("key", {"key": mine})
        theirs = (await self.hear("key"))["key"]
        assert commitment == unpadded(hashlib.sha256((theirs + start).encode()).digest())
        public = DH.import_x25519_public_key(base64.b64decode(theirs + "="))
        self.secret = DH.key_agreement(static_priv=pair, static_pub=public, kdf=bytes)
        sides = [me.user_id, me.device_id, mine, self.app.bot, self.wick.id, theirs]
        info = "|".join(["MATRIX_KEY_VERIFICATION_SAS", *sides, self.id])
        bits = int.from_bytes(self.derive(info, 6))
        return [Sas.emoji[bits >> shift & 63][1] for shift in range(42, 0, -6)]

    def derive(self, info, length):
        return KDF.HKDF(self.secret, length, b"", SHA256, context=info.encode())

    def macs(self, sides, key_id, key):
        def mac(text, name):
            info = f"MATRIX_KEY_VERIFICATION_MAC{''.join(sides)}{self.id}{name}"
            return unpadded(hmac.digest(self.derive(info, 32), text.encode(), "sha256"))

        return {"mac": {key_id: mac(key, key_id)}, "keys": mac(key_id, "KEY_IDS")}

    async def confirm(self, key=None):
        me, key = self.me, key or self.me.olm.account.identity_keys["ed25519"]
        sides = [me.user_id, me.device_id, self.app.bot, self.wick.id]
        await self.send("mac", self.macs(sides, f"ed25519:{me.device_id}", key))


def trusted(pocket, phone):
    devices = pocket.slot.instance.platform._client.device_store
    return devices[pocket.app.owner][phone.me.device_id].verified


@pytest.mark.parametrize("in_room", [True, False])
async def test_both_sides_see_the_same_emoji_and_prove_their_keys(pocket, in_room):
    await (await pocket.start()).settle()
    phone = Phone(pocket, in_room)
    names = await phone.exchange_keys()
    await pocket.say("!verify yes")
    await pocket.sees("terminal or web UI. Emoji that came")
    assert re.search(".+".join(names), await pocket.wick.say("/verify"))
    await phone.confirm()
    await pocket.settle()
    assert not trusted(pocket, phone)

    assert await pocket.wick.say("/verify yes") == "Verified."
    sides = [pocket.app.bot, phone.wick.id, phone.me.user_id, phone.me.device_id]
    expected = phone.macs(sides, f"ed25519:{phone.wick.id}", phone.wick.ed25519)
    assert expected.items() <= (await phone.hear("mac")).items()
    await phone.hear("done")
    await pocket.restart()
    assert trusted(pocket, phone)


async def test_a_proof_of_another_key_cancels_it(pocket):
    await (await pocket.start()).settle()
    phone = Phone(pocket, in_room=False)
    await phone.exchange_keys()
    await phone.confirm(key="A" * 43)
    assert (await phone.hear("cancel"))["code"] == "m.key_mismatch"
    assert "Start verifying" in await pocket.wick.say("/verify yes")
    assert not trusted(pocket, phone)
