"""Using a panel as the web UI does, and telling success from failure."""

import msgspec

from core.base.tasks import call
from core.panels import Form, Section

LIFE = ("tasks", "lists", "notes", "habits", "routines", "today")
MONDAY = "2026-03-23T07:00+01:00"  # the clocks go forward on the Sunday of this week
HOUR, DAY = 3600, 86400


async def do(wick, *commands):
    """The last reply. Every command must succeed."""
    for command in commands:
        outcome = await wick.turn(command)
        assert outcome.status == "answered", (command, outcome.reason)
    return outcome.text


async def refused(wick, command):
    outcome = await wick.turn(command)
    assert outcome.status == "failed", (command, outcome.text)
    assert "Something went wrong" not in outcome.reason
    return outcome.reason


async def heard(wick, seconds):
    """What is announced when this much time has passed."""
    wick.announced.clear()
    await wick.tick(seconds)
    return list(wick.announced)


class Screen:
    def __init__(self, wick, module, **query):
        self.wick, self.module, self.query = wick, module, query

    def _members(self, module=""):
        return self.wick.manager.plugins.find("module", module or self.module).members

    async def blocks(self):
        blocks = await call(self._members().panel[1], self.query)
        msgspec.json.encode(blocks)
        return blocks

    async def sections(self):
        return {b.title: b for b in await self.blocks() if isinstance(b, Section)}

    async def titles(self, section):
        return [item.title for item in (await self.sections())[section].items]

    async def item(self, title):
        sections = (await self.sections()).values()
        return next(item for section in sections for item in section.items if item.title == title)

    async def press(self, action, **typed):
        signature, method = self._members(action.module).actions[action.method]
        values = {field.name: field.value for field in action.fields}
        return await call(method, **signature.check({**action.args, **values, **typed}))

    async def tick(self, title):
        return await self.press((await self.item(title)).toggle)

    async def choose(self, label, title=None, /, **typed):
        """Press the button with this label, on an item or elsewhere on the screen."""
        holders = [await self.item(title)] if title else await self.blocks()
        actions = [a for holder in holders for a in getattr(holder, "actions", ())]
        return await self.press(next(a for a in actions if a.label == label), **typed)

    async def enter(self, text):
        action = next(block.action for block in await self.blocks() if isinstance(block, Form))
        return await self.press(action, **{action.fields[0].name: text})
