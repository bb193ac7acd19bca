import re

import pytest

from core import SetupNeeded
from core.channel import Address
from core.testing.harness import until
from tests.channels.conformance import paused

NO_PREVIEWS, EPHEMERAL = 1 << 2, 1 << 6


@pytest.fixture
def app_name():
    return "discord"


async def test_a_command_is_deferred_before_the_model_answers_and_then_filled_in(pocket):
    app = (await pocket.start()).app
    reply, go = paused("", "Hello @everyone <@101>")
    pocket.model.script(reply)
    interaction = await app.command(app.owner, pocket.room, "wick", "greet them")
    await until(lambda: pocket.model.requests)
    assert interaction["deferred"]["type"] == 5
    go.set()
    sent = (await pocket.sees("Hello @everyone")).raw
    assert interaction["answer"] and sent["flags"] == NO_PREVIEWS
    assert sent["allowed_mentions"] == {"parse": []}

    late = await app.command(app.owner, pocket.room, "wick", "/echo too late")
    late["expired"] = True
    assert (await pocket.sees("too late")).raw["flags"] == NO_PREVIEWS
    assert "answer" not in late


async def test_a_stranger_is_turned_away_unseen_and_can_pair_by_command(pocket):
    app = (await pocket.start()).app
    asked = await app.command(app.stranger, await app.group(), "status")
    assert await until(lambda: asked.get("answer")) == "This Wick is private."
    assert asked["deferred"]["data"]["flags"] == EPHEMERAL
    code = re.search(r"`(\w{4}-\w{4})`", await pocket.wick.say("/pair guest"))[1]
    asked = await app.command(app.stranger, await app.direct(app.stranger), "pair", code)
    assert "You are a guest" in await until(lambda: asked.get("answer"))


async def test_commands_are_registered_once_and_a_missed_mention_is_found(pocket):
    app = (await pocket.start()).app
    await until(lambda: pocket.slot.instance.store.get("commands"))
    thread = await app.thread(await app.group())
    await pocket.wick.stop()
    await app.say(app.owner, thread, "/echo found", mention=True)
    await pocket.restart()
    await app.sees(thread, "found")
    await pocket.settle()
    assert app.syncs == 1 and {"wick", "stop", "approve"} <= set(app.commands)


async def test_a_missing_intent_says_where_to_switch_it_on(pocket):
    pocket.app.intent = False
    await pocket.start(state="needs setup")
    with pytest.raises(SetupNeeded, match="Message Content Intent"):
        await pocket.slot.instance.on_doctor()
    assert "Message Content Intent" in pocket.slot.reason
    pocket.app.intent = True
    await pocket.wick.say("/channel discord on")
    await pocket.becomes("running")


async def test_a_message_whose_confirmation_was_lost_is_not_doubled(pocket):
    await pocket.start()
    pocket.app.lose_next_answer = True
    reply, go = paused("Half", " and whole.")
    pocket.model.script(reply)
    await pocket.say("hi")
    await pocket.sees("Half")
    go.set()
    await pocket.sees("Half and whole.")
    pocket.wick.manager.outbox.post(Address("discord"), "Tea")
    await pocket.settle()
    assert pocket.texts == ["Half and whole.", "Tea"]
