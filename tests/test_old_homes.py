"""What a release stored opens, whole, in every later one.

Each zip in `data/homes` is a backup that the release in its name made at MADE. Never rewrite one.
For a new release, add one with `python -m tests.test_old_homes`.
"""

import asyncio
import tempfile
from pathlib import Path

import pytest

import core
from core.base.home import Home
from core.launch import Launch
from core.testing.harness import SetClock, Wick
from core.testing.model import Call, ScriptedModel
from modules.backup import Backup

HOMES = Path(__file__).parent / "data/homes"
MADE = "2026-03-12T09:10+00:00"
# What was typed, the command that shows it, and what that must say.
KEPT = [
    ("/remember My bike's frame number is 4471", "/recall bike frame", "4471"),
    ("/remind every monday at 8 to put the bins out", "/reminders", "put the bins out"),
    ("/remind today at 16:00 to call the garage", "/reminders", "16:00"),
    ("/todo Clear out the shed\n  Sort the tools", "/todo", "Sort the tools"),
    ("/list Shopping: oat milk, basil", "/list shopping", "basil"),
    ("/calendar add Choir every friday 19:00 at the café", "/calendar", "café"),
    ("/habit add Stretch 3 times a week", "/habit", "0 of 3"),
    ("/routine add Morning: water, stretch 5m", "/routine show morning", "water"),
    ("/identity You speak like a lighthouse keeper.", "/identity", "lighthouse"),
    ("/module style on", "/help style", "/style"),
    ("/style language Frisian", "/context", "Frisian"),
    ("/module characters on", "/help swipe", "greeting"),
    ("/character add Moss: keeps gulls", "/character show Moss", "gulls"),
    ("/config agent.max_rounds 7", "/config agent.max_rounds", "7"),
    ("/note Gift ideas: a kite", "/note search kite", "Gift ideas"),
]


@pytest.mark.parametrize("backup", sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
async def test_an_old_home_opens_whole(wick, home, model, backup):
    Backup.restore_subcommand(Launch(Home(home), env={}), [str(backup), "--yes"])
    await wick.start(defaults=True, clock=SetClock(MADE), env={"OPENAI_BASE_URL": model.url})
    for _, command, words in KEPT:
        assert words in await wick.say(command, session="look"), command

    assert "Renew my passport" in await wick.say("/undo")
    assert "passport" not in await wick.say("/todo")
    assert "Gift ideas" in await wick.say("/undo")
    assert not (home / "notes/Gift ideas.md").exists()
    await wick.say("And then?")
    assert {"user", "assistant", "tool"} < {message["role"] for message in model.last["messages"]}
    assert "It is on your list." in str(model.last)
    await wick.tick(7 * 3600)
    assert ["call the garage" in str(message) for message in wick.announced] == [True]


async def make(home):
    model = await ScriptedModel().start()
    (home / "config.yaml").write_text("timezone: UTC\n")
    wick = Wick(home, model)
    await wick.start(defaults=True, clock=SetClock(MADE), env={"OPENAI_BASE_URL": model.url})
    for command, _, _ in KEPT:
        assert (await wick.turn(command)).status == "answered", command
    model.script(Call("tasks_add", {"title": "Renew my passport"}), "It is on your list.")
    await wick.say("I keep putting off my passport")
    await wick.stop()
    await model.stop()
    (home / "channels/tester.py").unlink()
    Backup.backup_subcommand(Launch(Home(home), env={}), [str(HOMES / f"{core.__version__}.zip")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(make(Path(folder)))
