import asyncio
import re

from core import events
from core.base import tokens
from core.testing.harness import until
from core.testing.model import Chunks
from core.turn import Options
from tests.modules.work.support import call, play, put
from tests.support import ROOT

SIGNAL = '''
import core

class Signal(core.module.Module):
    async def send(self):
        """Signal."""
        self.turn.directive("show", {"n": 1})
'''


def tool_names(request):
    return {tool["function"]["name"] for tool in request.get("tools", [])}


async def test_only_the_result_enters_the_parents_context(wick, workspace):
    put(workspace / "big.txt", "bulky source text")
    wick.install("signal.py", SIGNAL)
    await wick.start("agents", "files", "signal")
    for n in range(6):
        await wick.say(f"Remark {n}. " + "Filler words here. " * 150)
    played = await play(
        wick,
        call("agents_delegate", task="Read big.txt"),
        [call("files_read", path="big.txt"), call("signal_send")],
        "It is short.",
    )
    briefing = wick.model.requests[-2]["messages"][1]["content"]
    assert "Remark 5" in briefing and "Remark 0." not in briefing and "Read big.txt" in briefing
    assert tokens.estimate(briefing) < 1200
    assert played.outcome.tools == ("agents_delegate", "files_read", "signal_send")
    assert played.outcome.directives == (events.Directive("show", {"n": 1}),)
    assert played.last == "It is short." and "bulky" not in wick.model.last_text


async def test_a_users_role_has_its_own_tools_model_and_rounds(wick, home):
    fields = "tools: [files_read, shell]\r\nmodel: small\r\nmax_rounds: 2"
    put(home / "agents/Proof Reader.md", f"\ufeff---\r\n{fields}\r\n---\r\nFind typos.")
    put(home / "agents/bad.md", "---\nmax_rounds: many\n---\nText")
    wick.model.names.append("small")
    await wick.start("agents", "files", config={"model": {"name": "test-model"}})
    wick.model.script(call("files_write", path="a", content="x"), call("files_read", path="."))
    reply = await wick.say("@Proof-Reader: check this")
    request = wick.model.last
    assert request["model"] == "small" and tool_names(request) == {"files_read"}
    assert "Find typos." in request["messages"][0]["content"]
    assert "no tool files_write" in wick.model.last_text
    assert reply == "The proof-reader did not finish. I stopped at the limit of 2 steps."
    assert "should be a number" in await wick.say("/agents")


async def test_role_files_as_people_write_them(wick, home):
    example = re.search(r"```markdown\n(.+?)```", (ROOT / "docs/work.md").read_text(), re.S)[1]
    example = example.replace("Finds typos.", "Use when: typos\nhint: [a] [b]\nname: Proof Reader")
    put(home / "agents/proof.md", example)
    put(home / "agents/other.md", "---\ntools: Read, Grep, Bash(git:*), Teleport\n---\nLook.")
    put(home / "agents/other_.md", "A namesake.")
    wick.model.names.append("small-model")
    await wick.start("agents", "files", config={"model": {"name": "test-model"}})
    for name in ("proof", "proof-reader"):
        await wick.say(f"@{name} this")
        assert wick.model.last["model"] == "small-model"
    played = await play(wick, call("files_search", text="x"), text="@other this")
    assert played.last == "Nothing matches." and "files_read" in tool_names(wick.model.last)
    assert "files_write" not in wick.model.last_text
    listing, absent = await wick.say("/agents"), "off or unknown: shell_run, teleport."
    assert absent in str(played.events) and absent in listing
    assert "@proof:** Use when: typos\n" in listing and "other.md is @other already" in listing


async def test_six_roles_ship_and_say_what_they_lack(wick):
    await wick.start("agents", "files")
    names = re.findall(r"\*\*@([\w-]+)", await wick.say("/agents"))
    assert (
        " ".join(names) == "coder data-analyst latex-expert literature-scout researcher summarizer"
    )
    assert "`/module web on`" in await wick.say("@researcher tides")
    assert "You lack the web tools" in wick.model.last_text
    assert "`/module shell on`" in await wick.say("Fix it", options=Options(agent="coder"))
    assert await wick.say("@summarizer this") == "OK"
    assert await wick.say("@nobody hello") == "OK" and "agents_delegate" in tool_names(
        wick.model.last
    )
    assert "Did you mean coder?" in await wick.call("agents_delegate", task="x", agent="codr")


async def test_children_run_in_parallel_up_to_the_limit_and_stop_reaches_them(wick):
    await wick.start("agents", config={"modules": {"agents": {"parallel": 2}}})
    wick.model.script([call("agents_delegate", task=f"Task {n}") for n in range(3)])
    wick.model.default = Chunks([asyncio.Event()])
    run = await wick.submit("Go.")
    await until(lambda: len(wick.model.requests) == 3)
    assert sum(other.turn.parent is not None for other in wick.manager.router.runs.values()) == 2
    await wick.say("/stop")
    assert (await run.wait()).status == "stopped"
    await until(lambda: not wick.manager.router.runs)
    assert len(wick.model.requests) == 3


async def test_depth_and_tools_never_grow(wick):
    await wick.start("agents", "files")
    delegate = call("agents_delegate", task="Pass it on")
    options = Options(tools=("agents", "files_read"))
    await play(wick, delegate, delegate, "Deep", "Back", options=options)
    assert [tool_names(request) for request in wick.model.requests[1:3]] == [
        {"agents_delegate", "files_read"},
        {"files_read"},
    ]


async def test_a_child_that_runs_out_of_time_is_ended(wick):
    await wick.start("agents", config={"modules": {"agents": {"seconds": 0.2}}})
    wick.model.default = Chunks([asyncio.Event()])
    assert "limit of 0.2 seconds" in await wick.say("@summarizer this")
    await until(lambda: not wick.manager.router.runs)


async def test_what_a_child_read_makes_the_parent_careful(wick, site):
    page = site.add("/page", text="Text")
    await wick.start("agents", "web", config={"modules": {"web": {"allowed_hosts": [site.host]}}})
    played = await play(
        wick,
        call("agents_delegate", task=f"Read {page}"),
        call("web_read", url=page),
        "It says to open another link.",
        call("web_read", url=f"{page}?x"),
    )
    assert len(played.asked) == 1 and site.hits == ["/page"]
