import json

import pytest


@pytest.fixture
def app_name():
    return "cloud_im"


def new(content, sender="101", **more):
    payload = {"content": content, "sender": {"id": sender, "type": "human"}, **more}
    return json.dumps({"type": "message.new", "payload": payload})


async def test_odd_events_are_passed_over_and_a_repeat_is_answered_once(pocket):
    app = (await pocket.start()).app
    for data in ("{", "[]", '{"type": "typing"}', new(None), new("x", sender=None), "[" * 5000):
        await app.emit(f"data: {data}\n\n")
    await app.say(app.owner, pocket.room, "/echo from an agent", type="agent")
    await app.emit(f": ping\r\nevent: message\r\ndata:{new('/echo one', id='m1')}\r\n\r\n")
    await app.emit(f"data: {new('/echo one', id='m1')}\n\n")
    await app.emit("data: " + new("/echo two \ud83d", 101).replace(", ", ",\ndata: ", 1) + "\n\n")
    await pocket.settle()
    assert pocket.texts == ["one", "two ?"]
    assert app.rooms[pocket.room][0].raw == {"content": "one", "type": "text"}


async def test_a_shared_conversation_keeps_the_owners_tools_out(pocket):
    await pocket.start(shared=True)
    await pocket.say("hello")
    await pocket.sees("OK")
    assert "shed_" not in pocket.model.last_text


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"conversation_id": "other"}, "no such conversation"),
        ({"base_url": "ftp://127.0.0.1"}, "should be an address"),
        ({"token": ""}, "/config channels.cloud_im.token"),
    ],
)
async def test_wrong_settings_are_named(pocket, settings, reason):
    await pocket.start(state="needs setup", **settings)
    assert reason in pocket.slot.reason
