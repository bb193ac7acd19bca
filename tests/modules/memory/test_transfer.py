import json

import pytest

from core.base.errors import UserError

LINES = [
    {"text": "Likes 茶\u2028and cake", "pinned": True, "tags": ["food"]},
    {"text": "Yes", "speaker": "Ana", "time": "2024-03-02T10:00:00+00:00", "conversation": "a"},
    {"text": "Yes", "speaker": "Ana", "time": "2024-03-02T10:00:00+00:00", "conversation": "a"},
    {"text": "Hi", "conversation": "a", "ref": "1"},
    {"text": "Hi", "conversation": "b", "ref": "1"},
]


async def test_a_round_trip_loses_nothing_and_a_second_import_adds_nothing(wick, memory):
    assert await memory.upload(LINES) == "Imported 5 memories."
    assert memory.export() == LINES
    await wick.say("/remember I cycle to work")
    await wick.tick(86_400)
    assert await memory.upload(memory.export()) == "Imported 0 memories. Already known: 6."


async def test_a_file_as_windows_and_hurried_people_save_it(memory):
    await memory.upload(b'\xef\xbb\xbf{"Text": " Tea ", "TIME": "2024-03-02 10:00z"}\r\n\r\n')
    assert memory.export() == [{"text": "Tea", "time": "2024-03-02T10:00:00+00:00"}]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"text,time", "Line 2: Each line should be one"),
        (b"[" * 100_000, "Line 2: Each line should be one"),
        (b"[1]", "Line 2: Each line should be one"),
        (b'{"content": "x"}', "Line 2: It has no `text`"),
        (b'{"text": {}}', "Line 2: `text` should be text"),
        (b'{"text": "x", "time": "01/02/2024"}', "Line 2: The time “01/02/2024”"),
        (b'{"text": "x", "time": "0001-01-01"}', "Line 2: The time"),
        (b'{"text": "x", "time": 1700000000}', "Line 2: The time"),
        (b"\xff", "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_one_bad_line_imports_nothing(memory, line, reason):
    with pytest.raises(UserError, match=reason):
        await memory.upload(b'{"text": "fine"}\n' + line)
    assert memory.export() == []


async def test_another_programs_records_are_known_by_ref(wick, memory):
    bring_in = wick.module("memory").bring_in
    record = {"text": "Likes tea", "ref": "A1", "pinned": "false", "tags": "drinks"}
    assert await bring_in([record], dry_run=True) == {"added": 1, "known": 0}
    assert await bring_in([record]) == {"added": 1, "known": 0}
    assert await bring_in([{**record, "text": "Likes green tea"}]) == {"added": 0, "known": 1}
    assert await memory.texts("drink") == ["Likes tea"]


async def test_the_command_line_beside_a_running_wick(wick, memory, cli, tmp_path):
    file = tmp_path / "in.jsonl"
    file.write_text("\n".join(json.dumps(line, ensure_ascii=False) for line in LINES), "utf-8")
    assert (await cli.run("memory", "import", file)).stdout == "Imported 5 memories.\n"
    assert await memory.texts("cake") == [LINES[0]["text"]]
    await wick.say("Good morning")
    exported = (await cli.run("memory", "export", "--chats")).stdout.strip().split("\n")
    assert [json.loads(line)["text"] for line in exported][4:] == ["Hi", "Good morning", "OK"]

    day = tmp_path / "days" / "2024-03-02.md"
    await cli.run("memory", "export", "--markdown", day.parent)
    assert day.read_text() == "# Wick's memories of 2024-03-02\n\n" + "- **Ana:** Yes\n" * 2
    day.write_text("My diary")
    refused = await cli.run("memory", "export", "--markdown", day.parent)
    assert (refused.returncode, day.read_text()) == (1, "My diary")
