import asyncio
import re

import nio
import pytest

from core.channel import Address
from core.testing.harness import SetClock, until
from core.testing.model import Call
from tests.channels.conformance import Conformance
from tests.live.matrix.homeserver import PASSWORD, ok

pytestmark = pytest.mark.live


class TestMatrix(Conformance):
    pass


def device(pocket):
    client = pocket.slot.instance.platform._client
    return client.device_id, client.olm.account.identity_keys


async def test_an_encrypted_conversation_with_a_tool_and_a_reminder_outlasts_a_restart(pocket):
    app = (await pocket.start("calculator", "scheduler", clock=SetClock("2026-03-02T09:00Z"))).app
    pocket.model.script(Call("shed_paint", {"colour": "vermilion"}), "It is vermilion now.")
    await pocket.say("paint the shed vermilion")
    await pocket.sees("It is vermilion now.")
    await pocket.say("!remind in 10 minutes to wash the brushes")
    await pocket.sees("wash the brushes")
    await pocket.settle()
    before, shown = device(pocket), len(app.rooms[pocket.room])

    await pocket.restart()
    await pocket.wick.tick(600)
    reminder = await until(lambda: app.rooms[pocket.room][shown:])
    assert "wash the brushes" in reminder[0].text
    await until(lambda: "Done" in reminder[0].buttons)
    await app.press(app.owner, pocket.room, reminder[0], "Done")
    await until(lambda: len(app.rooms[pocket.room]) == shown + 2)
    assert "wash the brushes" not in await pocket.wick.say("/reminders")
    pocket.model.script("Still the same.")
    await pocket.say("which colour is it?")
    await pocket.sees("Still the same.")

    assert "paint the shed vermilion" in pocket.model.last_text
    assert len(pocket.model.requests) == 3
    assert device(pocket) == before
    assert not re.search(rb"vermilion|brushes", b"".join(app.bodies))
    files = [path.name for path in (pocket.wick.home / "matrix").rglob("*")]
    assert "keys.db" in files and not re.search("[:@]", "".join(files))


async def test_invitations_are_taken_from_allowed_people_only_and_history_is_left_alone(pocket):
    app = (await pocket.start()).app
    unwanted = await app.direct(app.stranger)
    room = await app.create(app.owner, encrypted=False)
    await app.say(app.owner, room, "/echo from long ago")
    ok(await (await app.person(app.owner)).room_invite(room, app.bot))
    await app.say(app.owner, room, "/echo welcome")
    await app.sees(room, "welcome")
    await pocket.settle()
    assert app.texts(room) == ["welcome"]
    assert unwanted not in ok(await app.admin.joined_rooms()).rooms

    await pocket.wick.say(f"/config channels.matrix.guests {app.stranger}")
    await app.joined(app.stranger, unwanted, app.bot)


async def test_a_long_absence_loses_nothing_and_a_new_device_replays_nothing(pocket, monkeypatch):
    monkeypatch.setattr("channels.matrix.listener.FILTER", {"room": {"timeline": {"limit": 4}}})
    app = (await pocket.start()).app
    await pocket.settle()
    await pocket.wick.stop()
    await pocket.say("/echo before the flood")
    for _ in range(6):
        await app.send(app.owner, pocket.room, {"msgtype": "m.notice", "body": "noise"})
    await pocket.restart()
    await pocket.settle()
    assert pocket.texts == ["before the flood"]

    old = device(pocket)
    await app.revoke()
    await pocket.becomes("needs setup")
    await pocket.wick.say("/channel matrix on")
    await pocket.becomes("running")
    owner = await app.person(app.owner)
    owner.olm.users_for_key_query.add(app.bot)
    await pocket.settle()
    assert device(pocket) != old and pocket.texts == ["before the flood"]


async def test_a_message_whose_key_never_comes_gets_a_plain_notice(pocket):
    app = (await pocket.start()).app
    await pocket.settle()
    owner = await app.person(app.owner)
    owner.olm.create_outbound_group_session(pocket.room)
    owner.olm.outbound_group_sessions[pocket.room].shared = True
    await pocket.say("nobody has the key to this")
    await pocket.sees("I could not decrypt that message")
    assert not pocket.model.requests


async def test_once_someone_else_is_invited_the_owners_reminders_move_to_a_new_room(pocket):
    app = (await pocket.start()).app
    await pocket.settle()
    await app.person(app.guest)
    ok(await (await app.person(app.owner)).room_invite(pocket.room, app.guest))
    await pocket.say("/echo company", mention=True)
    await pocket.sees("company")
    pocket.wick.manager.outbox.post(Address("matrix", pocket.room), "Take your tablets")
    room = await until(lambda: [r for r in app.rooms if "Take your tablets" in app.texts(r)])
    assert room != [pocket.room] and (await app.person(app.owner)).rooms[room[0]].encrypted


async def test_wrong_credentials_say_what_is_wrong(pocket):
    app = (await pocket.start(state="needs setup", owners=[], password="not-the-password")).app
    assert "refused the sign-in" in pocket.slot.reason
    in_use = await app.person(app.owner)
    await pocket.wick.say(f"/config channels.matrix.token {in_use.access_token}")
    await until(lambda: "already has encryption keys" in pocket.slot.reason)
    fresh = nio.AsyncClient(app.synapse, app.bot)
    token = ok(await fresh.login(PASSWORD)).access_token
    await fresh.close()
    await pocket.wick.say(f"/config channels.matrix.token {token}")
    await pocket.becomes("running")


async def test_doctor_leaves_the_running_device_alone(pocket, cli):
    await pocket.start()
    pocket.wick.manager.config.save({"channels.matrix.enabled": True})
    report, _ = await asyncio.gather(cli.run("doctor"), pocket.settle())
    assert f"it is {pocket.app.bot}, device {device(pocket)[0]}." in report.stdout
    assert len(ok(await pocket.app.admin.devices()).devices) == 2  # Wick's and the test's own
    await pocket.settle()
