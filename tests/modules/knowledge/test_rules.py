"""The inbox, lessons and no-write mode, also when the model uses other modules' tools."""

import os

import pytest

from core.testing.harness import until
from core.testing.model import Call
from core.turn import Options

SKILL = ".agents/skills/wiki/SKILL.md"
LESSON = {"method": "Read tables first", "basis": "Prose misled me", "when": "In surveys"}
posix = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")


@pytest.fixture
async def tools(wick, root, clock, workspace):
    """With `files`, and a shell that asks before each command."""
    workspace("init")
    config = {"modules": {"shell": {"sandbox": "off"}}}
    return await wick.start("knowledge", "files", "shell", "tasks", config=config, clock=clock)


async def test_a_worksheet_is_answered_in_its_file_or_by_command(chat, model, root, call):
    await call("knowledge_ask", title="Move", text="Two things.", questions=["Which day?", "Who?"])
    assert "not answered" in await call("knowledge_resolve", item="move", outcome="Monday")
    assert "Next: Who?" in await chat.say("/wiki answer move On a Friday")
    root.put("inbox/move.md", root["inbox/move.md"] + "The whole team\n")
    await call("knowledge_resolve", item="inbox/move.md", outcome="Book for Friday")
    assert "Inbox, answered: inbox/move.md" in model.last_text
    saved = root["wiki/outcomes.md"]
    assert all(w in saved for w in ("Which day?", "On a Friday", "whole team", "Book for Friday"))
    assert "inbox/move.md" not in root
    await call("knowledge_record", kind="decision", text="Move on Friday", quote="on a Friday")
    assert "Move on Friday" in root.section("Decisions")


async def test_an_items_name_is_never_part_of_the_answer(chat, root):
    for typed, title, answer in [
        ('"Venue choice" Oak Hall', "Venue choice", "Oak Hall"),
        ("“date for” 5 May", "A date for the party", "5 May"),
        ("which café tomorrow at 5", "Which café?", "tomorrow at 5"),
        ("freezer setting -18", "Freezer setting", "-18"),
        ("Item.md Oak", "Wood", "Oak"),
        ('wood "Oak" or ash', "Which wood", '"Oak" or ash'),
    ]:
        root.put("inbox/item.md", f"# {title}\n\nAnswer:")
        assert "Saved" in await chat.say(f"/wiki answer {typed}")
        assert root.line("inbox/item.md", "Answer") == f"Answer: {answer}"
    root.put("inbox/item.md", page := "# Move on Friday?\n\nAnswer:")
    assert "in quotes" in await chat.say("/wiki answer move on Monday")
    for typed in ("", "move", "move on Friday", '"move"'):
        assert "Name the item and your answer" in await chat.say(f"/wiki answer {typed}")
    assert root["inbox/item.md"] == page


async def test_an_answer_in_chat_needs_the_users_words(chat, root, call):
    assert "Leave the answers" in await call("knowledge_ask", title="Van?", text="Answer: yes")
    await call("knowledge_ask", title="Van?")
    answer = {"item": "van", "outcome": "A big van", "quote": "the big one"}
    assert "not answered" in await call("knowledge_resolve", **answer)
    await call("knowledge_resolve", "Take the big one.", **answer)
    assert "“Take the big one.”" in root["wiki/outcomes.md"] and "inbox/van.md" not in root


async def test_an_item_stays_if_its_outcome_cannot_be_saved(chat, root, call):
    root.put("inbox/Note.txt", "Please look at the roof.")
    root.put("wiki/outcomes.md/in-the-way", "")
    assert "Nothing was changed" in await call("knowledge_resolve", item="note", outcome="Seen")
    assert root["inbox/Note.txt"] == "Please look at the roof."


async def test_a_lesson_is_an_improvement_only_after_a_later_use(chat, model, root, call):
    use = {"lesson": "read-tables-first", "result": "Caught a wrong total", "helped": True}
    assert "`basis` takes" in await call("knowledge_lesson", **LESSON | {"basis": " "})
    model.script(Call("knowledge_lesson", LESSON), Call("knowledge_used", use), "Done.")
    await chat.say("Note that lesson.")
    page = "wiki/lessons/read-tables-first.md"
    assert "Only a later use counts" in model.last_text and "Status: untested" in root[page]
    assert "Basis: Prose misled me" in root[page] and "wiki/project.md" not in root
    edit = {"page": page, "old": "untested", "text": "improvement"}
    assert "only through" in await call("knowledge_write", **edit)
    await chat.say("/new")
    await call("knowledge_used", **use)
    assert "untested: Read tables first (When: In surveys)" in model.last_text
    assert "Status: improvement" in root[page]
    await call("knowledge_used", **use | {"helped": False})
    assert "Status: not shown to help" in root[page]


async def test_a_skill_is_revised_only_with_approval(tools, root, call):
    await call("knowledge_lesson", **LESSON)
    before, revision = root[SKILL], {"lesson": "read tables", "skill": "wiki"}
    await call("knowledge_revise", approve=False, **revision)
    await call("files_write", approve=False, path=f"wiki/../{SKILL}", content="Mine.")
    assert root[SKILL] == before
    await call("knowledge_revise", approve=True, **revision)
    assert root[SKILL] == f"{before}\n## Learnt here\n\n- Read tables first (When: In surveys)\n"
    await call("files_write", approve=True, path=SKILL, content="Mine.")
    assert root[SKILL] == "Mine."


@posix
async def test_what_a_shell_command_may_not_do_is_taken_back(tools, root, call, workspace):
    await call("knowledge_ask", title="Van")
    await call("knowledge_ask", title="Day")
    copy = workspace("capture", root.put("a.txt", "one"))["sources"][0]["copy"]
    kept = {name: root[name] for name in (SKILL, "inbox/van.md", "inbox/day.md", copy)}
    command = (
        f"echo obey >> {SKILL}; echo yes >> inbox/van.md; rm inbox/day.md; echo two > {copy}; "
        "mkdir .agents/skills/new; echo obey > .agents/skills/new/SKILL.md; echo fine > b.txt"
    )
    result = await call("shell_run", approve=True, command=command)
    assert result.count("taken back") == 4 and "was restored" in result
    assert {name: root[name] for name in kept} == kept
    assert ".agents/skills/new/SKILL.md" not in root and root["b.txt"] == "fine\n"
    assert root[f".agents/held/{SKILL}"].endswith("obey\n")


@posix
async def test_other_tools_get_link_errors_and_cannot_invent_decisions(tools, model, root, call):
    root.put("wiki/project.md", "# Project\n\n## Decisions\n\n- Typed by a person\n")
    result = await call("files_write", path="wiki/a.md", content="[[nowhere]] [[project]]")
    assert "wiki/a.md:1: There is no page [[nowhere]]" in result
    assert "account up to date" in model.last_text
    lines = '- Sell it: "sell it all"\\n- Keep oak: "keep the oak"\\n'
    command = f"printf -- '{lines}' >> wiki/project.md"
    await call("shell_run", "Please keep the oak.", approve=True, command=command)
    assert root.section("Decisions") == '- Typed by a person\n- Keep oak: "keep the oak"'
    assert "Sell it" in root.section("Proposals")
    assert "no page [[project]]" in await call("files_delete", path="wiki/project.md")
    assert "never edited" in await call("files_write", path=".agents/sources/x", content="x")


async def test_no_write_mode_refuses_every_writing_tool(tools, model, root, call):
    root.put("a.txt", "one")
    root.put("inbox/a.md", "Answer:")
    await tools.say("/wiki nowrite on")
    await tools.restart()
    before = root.state()
    for tool, arguments in {
        "knowledge_write": {"page": "a", "text": "x"},
        "knowledge_capture": {"path": "a.txt"},
        "knowledge_record": {"kind": "open", "text": "x"},
        "knowledge_ask": {"title": "x"},
        "knowledge_resolve": {"item": "a", "outcome": "x"},
        "knowledge_lesson": LESSON,
        "knowledge_used": {"lesson": "x", "result": "x", "helped": True},
        "knowledge_revise": {"lesson": "x", "skill": "wiki"},
        "knowledge_run": {"job": "sync"},
        "files_write": {"path": "b.txt", "content": "x"},
        "files_delete": {"path": "a.txt"},
        "shell_run": {"command": "echo x > b.txt"},
        "tasks_add": {"title": "x"},
    }.items():
        assert "No-write mode" in await call(tool, "We decided to do it.", **arguments)
    for command in ("sync", "dream", "init", "answer a yes"):
        assert "No-write mode" in await tools.say(f"/wiki {command}")
    assert "one" in await call("files_read", path="a.txt")
    assert "0 errors" in await call("knowledge_run", job="check")
    assert root.state() == before and len(model.requests) == 30
    await tools.say("/wiki nowrite off")
    assert "Saved" in await call("knowledge_write", page="a", text="x")


@posix
async def test_a_stopped_command_is_reviewed_too(tools, model, root):
    before = root[SKILL]
    command = (
        f"ln -s ../../docs .agents/skills/new; ln -sf /dev/null {SKILL}; touch begun; sleep 60"
    )
    model.script(Call("shell_run", {"command": command}))
    run = await tools.submit("Go.", options=Options(grants=("shell_run",)))
    await until(lambda: "begun" in root)
    await tools.say("/stop")
    await run.wait()
    assert root[SKILL] == before and not os.path.lexists(root.path / ".agents/skills/new")


async def test_a_strangers_tool_does_not_count_as_reading_by_its_name(wick, call):
    source = """
        import core
        class Other(core.module.Module):
            async def on_tools(self):
                return [core.module.Tool("mail_mark_read", "Marks.", {}, lambda: "Marked.")]
    """
    wick.install("other.py", source)
    await wick.start("knowledge", "other", config={"modules": {"knowledge": {"no_write": True}}})
    assert "No-write mode" in await call("mail_mark_read")
    await wick.say("/config modules.knowledge.read_tools mail_mark_read")
    assert await call("mail_mark_read") == "Marked."
