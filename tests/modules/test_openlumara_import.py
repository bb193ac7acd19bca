import json
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import UserError
from core.base.home import Home
from core.config.providers import PROVIDERS
from core.launch import Launch
from core.llm.dialect import Dialect
from core.messages import Message
from core.testing.harness import SetClock
from core.testing.model import strict_problems
from modules.openlumara.history import History
from modules.openlumara.move import move_in
from modules.openlumara.report import Report
from modules.openlumara.source import Source

SAMPLE = Path(__file__).parent / "data" / "openlumara"
NOW = "2026-12-25T17:30Z"


@pytest.fixture
def source(tmp_path, model):
    shutil.copytree(SAMPLE, folder := tmp_path / "openlumara")
    config = folder / "config.yml"
    config.write_text(config.read_text().replace("http://127.0.0.1:5001/v1", model.url))
    return folder


@pytest.fixture
def move(home, source):
    (home / "config.yaml").write_text("timezone: UTC\n")
    launch = Launch(Home(home), env={"WICK_LOCAL_SERVERS": ""}, clock=SetClock(NOW))

    async def run(folder=source, zone=None, dry_run=False, **changes):
        return await move_in(replace(launch, **changes), folder, zone, dry_run)

    return run


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


async def opened(wick):
    return await wick.start(defaults=True, clock=SetClock(NOW))


def chat_called(wick, title):
    return next(chat for chat in wick.manager.chats.list() if chat.title == title)


async def test_the_sample_is_found_again_and_every_chat_goes_on(wick, model, move, source):
    before, report = contents(source), await move()
    assert report.split("\n\n")[0].split("\n  ") == [
        *("Came", "backend: 1", "identity: 1", "memories: 2", "schedules: 4"),
        *("calendar events: 2", "lists: 3", "notes: 2", "personas: 1", "characters: 2", "chats: 6"),
    ]
    assert contents(source) == before
    await opened(wick)
    for command, wanted in {
        "/recall teapot": ["The spare key is in the blue teapot ☕."],
        "/reminders": ["Put the bins out", "19:00", "weekday", "07:30", "3 hours", "library book"],
        "/list groceries": ["crème fraîche", "pears"],
        "/calendar": ["Dentist", "14:30"],
        "/chats": ["Life admin", "Terminal chat"],
        "/character": ["Captain Wren", "Moss"],
        "/identity": ["You are Pip"],
    }.items():
        reply = await wick.say(command)
        assert all(text in reply for text in wanted), reply
    assert (wick.home / "notes/habits/walking/week 52.md").read_text().startswith("Mon: yes")

    sent = {}
    for chat in wick.manager.chats.list():
        assert await wick.say("And then?", chat_id=chat.id) == "OK"
        sent[chat.title] = model.last["messages"]
    assert (model.last["model"], model.keys[-1]) == ("fake-small", "Bearer openlumara-dummy-key")
    assert "Error" not in str(sent["hello"])
    assert "Summary" in sent["Life admin"][1]["content"] and len(sent["Life admin"]) == 4
    assert sent["Terminal chat"][3]["content"].endswith('"list item added!"}')
    story = sent["Become Wren, please."]
    assert "Captain Wren is an airship captain who trusts Juniper." in story[0]["content"]
    assert str(story).count("Hold the rail, Juniper!") == 1 and "Pip" not in str(story)

    history = wick.manager.chats.history(chat_called(wick, "Life admin").id)
    assert history[0].time == datetime.fromisoformat("2026-12-25T17:05:16Z").timestamp()
    files = [(a.name, a.mime, "socks" in a.text) for m in history for a in m.attachments]
    assert files == [("dot.png", "image/png", False), ("packing.txt", "text/plain", True)]


async def test_a_dry_run_changes_nothing_and_a_second_run_adds_nothing(move, home, source):
    (source / "data" / "seeds.json").write_text('["kale"]')
    before, dry = contents(home), await move(dry_run=True)
    assert contents(home) == before
    assert (await move()).split("\n")[1:-1] == dry.split("\n")[1:-1]
    assert (home / "plugin-data" / "seeds.json").read_text() == '["kale"]'
    after = contents(home)
    assert (await move(dry_run=True)).startswith("Would come\n  nothing new")
    assert contents(home) == after
    assert (await move(source / "data")).startswith("Came\n  nothing new")


async def test_the_command_works_on_a_missing_home(cli, source):
    cli.home.rmdir()
    result = await cli.run("import", "OpenLumara", source, "--dry-run")
    assert "chats: 6" in result.stdout and not cli.home.exists()
    assert "backend: OPENAI_BASE_URL sets Wick's" in result.stdout


async def test_what_wick_has_already_is_kept(move, home):
    (home / "config.yaml").write_text(mine := "model: {url: 'http://mine.test/v1'}\n")
    (home / "identity.md").write_text("You are Ash.")
    report = await move()
    assert "backend: Wick has one already" in report and "identity of yours" in report
    assert (home / "identity.md").read_text() == "You are Ash."
    assert (config := (home / "config.yaml").read_text()).startswith(mine) and "dummy" not in config


async def test_no_key_comes_along_in_a_history(move, home, source):
    old, tool, shaped = "retired-key-123", "tool-set-token-456", "sk-" + "a1" * 12
    call = {"name": "config_set", "arguments": json.dumps({"path": ["api", "key"], "value": tool})}
    rows = [
        {"role": "user", "content": f"Is {old}, {shaped} or sk-openlumara-dummy-key right?"},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": f"Set to {tool}"},
        {"role": "user", "content": f"/config api key {old}", "_metadata": {"is_cmd": True}},
        {"role": "assistant", "content": f"Error: {old} was refused"},
    ]
    (source / "data/chats/cli/history/UNLISTED.json").write_text(json.dumps(rows))
    report = await move()
    everything = report.encode() + b"".join(filter(None, contents(home).values()))
    assert b"Is [secret], [secret] or [secret] right?" in everything
    assert not [key for key in (old, tool, shaped, "sk-openlumara") if key.encode() in everything]


async def test_damage_is_named_and_the_rest_comes(move, source):
    data = source / "data"
    for name in ("memory.mp", "characters.json", "chats/webui/history/NM0FTQ8N.json"):
        (data / name).write_bytes((data / name).read_bytes()[:-40])
    (data / "chats/webui/index.mp").write_bytes(b"\xc1")
    (data / "chats/cli/history/Y0N8PWK2.json").unlink()
    (data / "calendar.json").write_bytes(b"")
    (data / "lists.yml").write_text("todo: [unclosed")
    (source / "config.yml").write_text("api: {key: never-shown-key")
    jobs = json.loads((data / "schedule.json").read_text())
    jobs[0]["trigger_time"], jobs[1]["action"] = "soon", ""
    (data / "schedule.json").write_text(json.dumps([*jobs, 7]))
    came, *_, skipped, _ = (await move()).split("\n\n")
    for line in ("memories: 1", "schedules: 2", "characters: 1", "chats: 5", "notes: 2"):
        assert line in came
    for name in ("memory.mp", "index.mp", "lists.yml", "config.yml", "Terminal chat", "entry 1 of"):
        assert name in skipped
    assert "never-shown" not in skipped


async def test_the_older_layout_and_odd_values(wick, model, move, tmp_path):
    (data := tmp_path / "old").mkdir()
    said = [
        {"role": "assistant", "content": "Arr."},
        {"role": "user", "content": "Unseen", "ghost": True},
        {"role": "user", "content": "Ahoy"},
    ]
    files = {
        "cli_chats.json": [
            {"title": "Sea", "messages": said, "custom_data": {"character": "Pirate"}},
            {"title": "Land", "messages": said[2:], "custom_data": {"character": "character"}},
        ],
        "characters.json": {"Pirate": {"identity": "{char} robs {User}.", "category": "sea"}},
    }
    for name, value in files.items():
        (data / name).write_text(json.dumps(value), encoding="utf-8-sig")
    memory = {"content": "Likes rum", "tags": "drink, sea", "pinned": "false"}
    (data / "memory.mp").write_bytes(msgpack.packb([memory]))
    assert "memories: 1" in await move(data)
    await wick.start("characters", "memory", env={"OPENAI_BASE_URL": model.url})
    await wick.say("Hi", chat_id=chat_called(wick, "Sea").id)
    assert all(text in model.last_text for text in ("Pirate robs User.", "Arr.", "Ahoy"))
    assert "Unseen" not in model.last_text
    await wick.say("Hi", chat_id=chat_called(wick, "Land").id)
    assert "Pirate" not in model.last_text and "rum" not in model.last_text


async def test_reminders_and_lists_keep_their_meaning(wick, model, move, tmp_path):
    tasks = [
        "Remind the user to call the Smiths about their dog",
        "Remind the user that they need to take their pills",
        "Remind the user to check the weather and tell them what to wear",
        "Remind the user to leave, but only if it rains",
    ]
    actions = [*tasks, "Remind me to feed my cat at 5:30."]
    jobs = [{"action": action, "trigger_time": "2026-12-29T09:00"} for action in actions]
    (data := tmp_path / "old").mkdir()
    (data / "schedule.json").write_text(json.dumps(jobs))
    (data / "lists.yml").write_text(
        "home:\n"
        "  Shop: {items: [milk, '[x] Milk', milk, 007, 1.10, true, [odd]]}\n"
        "  shop:\n    items:\n    - Note: call at 5\n"
        "  plans: {items: null}\n"
        "work: {plans: [ship]}\n"
        "none:\n"
    )
    report = await move(data)
    for line in (
        *(f"“{task}” stays a task" for task in tasks),
        "became the reminder “Feed my cat at 5:30”",
        "so it is shop (2)",
        "so it is plans (work)",
        "on Shop became “milk (3)”",
        "Skipped\n  item 7 of the list Shop: it is not a line of text.\n\n",
    ):
        assert line in report
    await wick.start("lists", "scheduler", clock=SetClock(NOW), env={"OPENAI_BASE_URL": model.url})
    reminders = await wick.say("/reminders")
    assert all(task in reminders for task in tasks)
    shop = await wick.say("/list Shop")
    assert all(item in shop for item in ("Milk (2)", "milk (3)", "007", "1.10", "true"))
    assert "Note" not in shop and "Note: call at 5" in await wick.say("/list shop (2)")


async def test_times_from_another_zone_keep_their_moment(wick, move):
    assert "read as Asia/Tokyo" in await move(zone="tokyo")
    await opened(wick)
    reminders = await wick.say("/reminders")
    assert "10:00" in reminders and "22:30" in reminders and "Sun" in reminders
    assert "05:30" in await wick.say("/calendar")
    updated = datetime.fromisoformat("2026-12-25T17:07:22.929807Z").timestamp()
    assert chat_called(wick, "Terminal chat").updated == updated


def test_a_folder_that_is_something_else_is_refused(tmp_path):
    with pytest.raises(UserError, match="neither"):
        Source(tmp_path, Report())


CALL = st.fixed_dictionaries(
    {
        "id": st.sampled_from("ab"),
        "function": st.fixed_dictionaries(
            {"name": st.text(max_size=3), "arguments": st.sampled_from(["{}", "[1]", '{"a', None])}
        ),
    }
)
ROW = st.fixed_dictionaries(
    {},
    optional={
        "role": st.sampled_from(["user", "assistant", "assistant", "tool", "system"]),
        "content": st.sampled_from(["", "Hi", "Error: x", None, 5, [{"type": "input_audio"}, 1]]),
        "tool_calls": st.lists(CALL | st.none(), max_size=2),
        "tool_call_id": st.sampled_from("ab"),
        "_metadata": st.sampled_from([None, {"is_cmd": True}, {"signal": "SUMMARIZATION_CUTOFF"}]),
    },
)


@given(st.lists(ROW, max_size=8))
def test_any_history_can_be_continued_on_a_strict_backend(rows):
    messages = [
        *History(Report(), Path(), None, {}, 1).messages(rows),
        Message(role="user", text="?"),
    ]
    wire = Dialect(PROVIDERS["generic"], "model", Path()).render("", messages)
    assert not list(strict_problems({"messages": wire}))


async def test_a_running_wick_has_it_all_without_a_restart(wick, move):
    await opened(wick)
    await move()
    assert "Captain Wren" in await wick.say("/character")
    assert "blue teapot" in await wick.say("/recall spare key")
    await wick.tick(3 * 3600)
    assert any("Drink water" in announcement for announcement in wick.announced)
