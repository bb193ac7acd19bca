import pytest
from aiohttp import web

from core.channel import Address
from core.testing.harness import SetClock, until
from tests.channels.apps.base import TOKEN, App, Shown
from tests.channels.pocket import Pocket, hurry


class Ntfy(App):
    name = "ntfy"

    def settings(self):
        return {"url": self.url, "topic": "wick-7f3k", "token": TOKEN}

    async def direct(self, user):
        return "/wick-7f3k"

    def is_sending(self, request):
        return request.method == "POST"

    async def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=401)
        if request.method == "POST":
            if len(body := await request.read()) >= 4096:
                self.broken.append("it would become an attachment")
            self.rooms[request.path].append(Shown("", body.decode(), raw=dict(request.headers)))
        return web.json_response({"healthy": True})


@pytest.fixture
async def pocket(wick, monkeypatch):
    hurry(monkeypatch)
    app = await Ntfy().start()
    yield Pocket(wick, app)
    await wick.stop()
    await app.stop()
    assert not app.broken


async def test_a_reminder_set_elsewhere_also_reaches_the_phone_after_an_outage(pocket):
    wick = (await pocket.start("scheduler", clock=SetClock("2026-03-02T09:00Z"))).wick
    await wick.say("/remind in 5 minutes to move the car")
    pocket.app.down = True
    await wick.tick(300)
    await pocket.becomes("retrying")
    await wick.stop()
    pocket.app.down = False
    await pocket.restart()
    push = await pocket.sees("move the car")
    assert push.raw["Priority"] == "high" and "**" not in push.text
    assert len(wick.announced) == len(pocket.texts) == 1
    assert "No chat app is running" in await wick.say("/pair")


async def test_only_the_owners_announcements_are_pushed_once_and_in_pieces_that_fit(pocket):
    outbox = (await pocket.start()).wick.manager.outbox
    outbox.post(Address("tester", "5"), "a guest's", person="tester:5")
    outbox.post(Address(""), "for any channel")
    await pocket.sees("for any channel")
    await until(lambda: not outbox.counts())
    outbox.post(Address("ntfy"), "漢字 " * 1500)
    await until(lambda: not outbox.counts())
    assert pocket.texts[0] == "for any channel" and "for any channel" in pocket.wick.announced
    assert " ".join(pocket.texts[1:]).split() == ["漢字"] * 1500


async def test_a_push_does_not_wait_for_another_channel_to_take_the_original(pocket):
    await pocket.start()
    del vars(pocket.wick.channel)["deliver"]  # nobody is there
    pocket.wick.manager.outbox.post(Address(""), "Tea")
    await pocket.sees("Tea")
    await until(lambda: pocket.wick.manager.outbox.counts() == {"": 1})


async def test_a_refused_token_stops_it_and_keeps_the_push(pocket):
    outbox = (await pocket.start()).wick.manager.outbox
    pocket.app.token = "another"
    outbox.post(Address("ntfy"), "Tea")
    await pocket.becomes("needs setup")
    assert "channels.ntfy.token" in pocket.slot.reason and outbox.counts() == {"ntfy": 1}
