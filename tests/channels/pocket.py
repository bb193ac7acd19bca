"""A Wick with one chat app switched on."""

from core.testing.harness import until

TOOLS = '''
import core

class Shed(core.module.Module):
    """Tools to test with."""

    async def on_ready(self):
        self.opened = 0

    @core.module.tool(approval="It lets the cat out.")
    async def open(self) -> str:
        """Open the door."""
        self.opened += 1
        return "opened"

    async def paint(self, colour: str) -> str:
        """Paint it."""
        with self.undoable(f"Painted it {colour}"):
            self.store["colour"] = colour
        return "painted"

    @core.module.command("echo", guests=True)
    async def echo(self, args):
        return args.text
'''


def hurry(monkeypatch):
    """The same pacing, on a shorter scale."""
    monkeypatch.setattr("core.relay.platform.Platform.gap", 0.01)
    monkeypatch.setattr("core.relay.reply.FIRST_LOOK", 0.02)
    monkeypatch.setattr("core.relay.sending.OVERALL_GAP", 0)


class Pocket:
    def __init__(self, wick, app):
        self.wick, self.app, self.model = wick, app, wick.model

    async def start(self, *modules, state="running", config=None, clock=None, **settings):
        app = self.app
        settings = {"owners": [app.owner], "guests": [app.guest], **app.settings(), **settings}
        app.allowed = settings["owners"] + settings["guests"]
        self.wick.install("shed.py", TOOLS)
        config = {"channels": {app.name: settings}, **(config or {})}
        await self.wick.start("shed", *modules, channels=[app.name], config=config, clock=clock)
        await self.becomes(state)
        self.room = await app.direct(app.owner)
        return self

    @property
    def slot(self):
        return self.wick.manager.plugins.find("channel", self.app.name)

    async def becomes(self, state):
        try:
            await until(lambda: self.slot.state == state)
        except TimeoutError:
            raise AssertionError(f"it is {self.slot.state}: {self.slot.reason}") from None

    async def say(self, text, **how):
        """As the owner, in their direct chat."""
        await self.app.say(self.app.owner, self.room, text, **how)

    async def sees(self, words):
        return await self.app.sees(self.room, words)

    @property
    def texts(self):
        """What the owner sees in their direct chat, without the marks of `settle`."""
        return [text for text in self.app.texts(self.room) if not text.startswith("mark-")]

    async def settle(self):
        """Wait until all that was said so far is dealt with, and its answers have arrived."""
        manager = self.wick.manager
        inbox = f"SELECT 1 FROM {self.app.name}_inbox"
        for _ in range(2):
            await self.say(f"/echo {(mark := f'mark-{len(self.app.rooms[self.room])}.')}")
            await self.sees(mark)
            await until(lambda: not (manager.db.one(inbox) or manager.outbox.counts()))

    async def restart(self):
        await self.wick.restart()
        await self.becomes("running")
