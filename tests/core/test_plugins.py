"""Writing, loading, switching and breaking plugins."""

import asyncio
import gc
import re
import sys
import threading
import weakref

import pytest

from core.runtime import lifecycle
from core.runtime.loader import PREFIX
from core.testing.harness import until
from core.testing.model import Call
from tests.core.samples import PLAIN, WATER


def module(body, name="Sample", top=""):
    lines = "\n".join(f"    {line}" for line in body.strip("\n").splitlines())
    return f"import asyncio, time, core\n{top}\nclass {name}(core.module.Module):\n{lines}\n"


def slot(wick, name="sample"):
    return wick.manager.plugins.find("module", name)


async def test_the_manuals_module_works_without_a_restart(wick):
    await wick.start(defaults=True)
    wick.install("anything.py", WATER)
    assert "`water` Counts glasses of water." in await wick.say("/modules")
    assert "belongs to the water module" in await wick.say("/water")
    assert await wick.say("/module water") == "`water` is on."
    assert await wick.call("water_drink", glasses="3") == "3 of 8 glasses."
    spec = next(
        t["function"] for t in wick.model.last["tools"] if t["function"]["name"] == "water_drink"
    )
    assert spec["description"] == "Record water that the user drank."
    assert spec["parameters"]["properties"] == {
        "glasses": {"type": "integer", "description": "How many glasses."}
    }
    await wick.say("/config modules.water.goal 6")
    await wick.restart()
    assert await wick.say("/WATER") == "3 of 6 glasses."
    assert await wick.say("/module water") == "`water` is off."
    await wick.say("hello")
    assert "water_drink" not in str(wick.model.last["tools"])


async def test_with_every_module_off_the_request_is_only_the_message(wick):
    await wick.start()
    await wick.say("hello")
    assert wick.model.last["messages"] == [{"role": "user", "content": "hello"}]
    assert "tools" not in wick.model.last


async def test_a_plugin_that_is_off_never_runs(wick):
    wick.install(
        "sample.py", module('"""Does things."""\nunsafe = True', top="open(__file__ + '.ran', 'w')")
    )
    await wick.start(defaults=True)
    assert "`sample` Does things. **Unsafe.**" in await wick.say("/modules")
    assert not list(wick.home.glob("modules/*.ran"))


async def test_a_beginners_module_works(wick):
    body = '''
async def on_ready(self):
    self.manager.channel.announce("I am here")

async def on_background(self):
    return

async def wave(self):
    """Waves."""
'''
    wick.install("sample.py", module(body))
    await wick.start("sample")
    await wick.tick()
    assert wick.announced == ["I am here"]
    assert await wick.call("sample_wave") == "Done."
    assert slot(wick).state == "running"


async def test_other_ways_to_write_a_plugin_work_or_say_why_not(wick):
    source = """
    import functools
    from core.module import Module as M
    Base = M

    class Sample(Base):
        @functools.lru_cache
        def double(self, n: int):
            "Doubles."
            return n * 2

        def plain(self):
            "Yields."
            yield 1

        async def later(self):
            "Yields."
            yield 1
    """
    wick.install("sample.py", source)
    channel = (
        "import core\nclass MyChan(core.channel.Channel):\n    async def announce(self, m): ..."
    )
    wick.install("chan.py", channel, "channel")
    await wick.start("sample")
    assert await wick.call("sample_double", n="4") == "8"
    for tool in ("sample_plain", "sample_later"):
        assert re.match("Error: .*not `yield`", await wick.call(tool))
    assert "`/channel my_chan on`" in await wick.say("/module my_chan on")
    assert "`/module sample on`" in await wick.say("/channel sample on")
    assert "Rename `announce` to `_announce`" in await wick.say("/channel my_chan on")


BROKEN = {
    "syntax": ("def oops(:", "failed", "Syntax error in sample.py, line 4"),
    "annotation": (
        'def f(self, x: set[int]):\n    """Doc."""',
        "failed",
        "unsupported annotation set[int]",
    ),
    "unknown name": ('def f(self, x: "Nope"):\n    """Doc."""', "failed", "unreadable annotation"),
    "dependency": (
        'dependencies = ["surely-not-a-package>=1"]',
        "missing dependency",
        "surely-not-a-package",
    ),
    "import": ("import surely_not_a_package", "missing dependency", "surely_not_a_package"),
    "raises": ("async def on_ready(self):\n    raise ValueError('boom')", "failed", "boom"),
    "exits": ("async def on_ready(self):\n    raise SystemExit", "failed", "SystemExit"),
    "exits at import": ("raise SystemExit", "failed", "SystemExit"),
    "hangs": (
        "async def on_ready(self):\n    await asyncio.sleep(99)",
        "failed",
        "longer than 1",
    ),
    "misspelt": (
        "async def on_system_promt(self): ...",
        "failed",
        "Did you mean on_system_prompt?",
    ),
    "signature": ("async def before_tool(self): ...", "failed", "before_tool must take"),
    "taken command": (
        "@core.module.command('help')\nasync def h(self, args): ...",
        "failed",
        "/help",
    ),
    "setting": ("settings = {'a': {'type': 'bool'}}", "failed", "Did you mean boolean?"),
    "required": (
        "settings = {'url': {'default': '', 'required': True}}",
        "needs setup",
        "modules.sample.url",
    ),
    "foreign table": (
        "async def on_ready(self):\n    self.store.migrate(['CREATE TABLE t (a)'])",
        "failed",
        "sample_",
    ),
}


@pytest.mark.parametrize(("body", "state", "reason"), BROKEN.values(), ids=BROKEN)
async def test_a_broken_plugin_fails_alone(wick, body, state, reason):
    wick.install("sample.py", module(body))
    patience = 1 if "sleep" in body else 60
    await wick.start("sample", "calculator", config={"agent": {"hook_seconds": patience}})
    listed = await wick.say("/modules")
    assert f"`sample` {state}" in listed
    assert reason in listed
    assert await wick.call("calculator_calculate", expression="6*7") == "42"


@pytest.mark.parametrize(
    "hook",
    [
        "on_system_prompt(self)",
        "on_turn_context(self)",
        "before_prompt(self, p)",
        "agent_end(self, o)",
    ],
)
@pytest.mark.parametrize("fault", ["raise KeyError('boom')", "await asyncio.sleep(99)"])
async def test_a_failing_hook_is_reported_and_the_turn_goes_on(wick, hook, fault):
    wick.install("sample.py", module(f"async def {hook}:\n    {fault}"))
    await wick.start("sample")
    await wick.manager.configure({"agent.hook_seconds": 0.1})
    assert await wick.say("hello") == "OK"
    assert f"`sample` failed. {hook.partition('(')[0]} failed" in await wick.say("/modules")


async def test_a_failing_guard_keeps_refusing(wick):
    wick.install("sample.py", module("async def before_tool(self, call):\n    raise ValueError"))
    await wick.start("sample", "calculator")
    for _ in range(2):
        assert "could not check" in await wick.call("calculator_calculate", expression="1")


async def test_hooks_shape_the_prompt_and_the_calls(wick):
    body = """
priority = 20
async def on_system_prompt(self): return "First."
async def before_prompt(self, prompt): return prompt + " Last."
async def on_turn_context(self): return "[note]"
async def on_user_message(self, text): return False if text == "drop" else text.upper()
async def after_tool(self, call, result): return {"was": result}
async def agent_end(self, outcome): self.store["ended"] = outcome.status
async def before_tool(self, call):
    if call.arguments["expression"] == "no":
        return core.module.Refuse("Not that.")
    return core.module.Rewrite({"expression": "2+2"})
"""
    wick.install("sample.py", module(body))
    await wick.start("sample", "identity", "calculator")
    assert await wick.say("drop") == ""
    assert await wick.call("calculator_calculate", expression="1") == '{"was": "4"}'
    system, user = wick.model.last["messages"][:2]
    assert re.fullmatch(r"First\.\n\nYou are Wick.* Last\.", system["content"])
    assert user["content"] == "[note]\n\nGO AHEAD."
    assert "Not that." in await wick.call("calculator_calculate", expression="no")
    assert wick.module("sample").store["ended"] == "answered"


async def test_reload_sees_an_instant_edit_and_keeps_the_old_code_if_the_new_fails(wick):
    command = "@core.module.command('v')\nasync def v(self, args): return VALUE"
    wick.install("sample/module.py", module(command, top="from .value import VALUE"))
    wick.install("sample/value.py", "VALUE = 'one'")
    await wick.start("sample")
    wick.install("sample/value.py", "VALUE = 'two'")
    assert await wick.say("/module sample reload") == "`sample` is reloaded."
    assert await wick.say("/v") == "two"
    for broken in ("def (", "async def on_ready(self): 1/0"):
        wick.install("sample/module.py", module(broken))
        assert "previous version keeps running" in await wick.say("/module sample reload")
        assert await wick.say("/v") == "two"


async def test_every_shipped_module_passes_the_checks_of_a_reload(wick):
    await wick.start(defaults=True)
    for running in wick.manager.plugins.running("module"):
        assert (await wick.manager.plugins.reload("module", running.name)).state == "running"


async def test_a_plugin_file_shadows_nothing(wick):
    wick.install("json.py", module("import json\nassert json.dumps"))
    wick.install("other.py", module("pass", name="Calculator"))
    await wick.start("sample", "calculator")
    assert slot(wick).state == "running"
    assert await wick.say("/calc 1+1") == "2"
    assert "Rename its class" in await wick.say("/modules")


async def test_entry_points_are_found_and_start_off(wick, tmp_path, monkeypatch):
    (tmp_path / "wick_water").mkdir()
    (tmp_path / "wick_water/__init__.py").write_text(WATER)
    (info := tmp_path / "wick_water-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: wick-water\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[wick.modules]\nwater = wick_water:Water\n")
    monkeypatch.syspath_prepend(tmp_path)
    await wick.start()
    assert "`water` Counts glasses" in await wick.say("/modules")
    assert "wick_water" not in sys.modules
    await wick.say("/module water on")
    assert await wick.say("/water") == "0 of 8 glasses."
    assert await wick.say("/module water reload") == "`water` is reloaded."


async def test_a_background_task_restarts_and_belongs_to_no_turn(wick, monkeypatch):
    monkeypatch.setattr(lifecycle, "backoff", lambda *_: iter([0.01] * 9))
    body = """
chats = []
async def on_background(self):
    self.chats.append(self.turn.chat)
    if len(self.chats) < 3:
        raise OSError("flaky")
"""
    wick.install("sample.py", module(body))
    await wick.start()
    await wick.say("/module sample on")
    await until(lambda: len(wick.module("sample").chats) == 3)
    assert wick.module("sample").chats == ["", "", ""]


async def test_a_switch_does_not_disturb_another_chat(wick):
    wick.install(
        "sample.py",
        module(
            'gate = asyncio.Event()\nasync def wait(self):\n    """Waits."""\n    await self.gate.wait()'
        ),
    )
    await wick.start("sample")
    gate = wick.module("sample").gate
    wick.model.script(Call("sample_wait"), "Waited.")
    run = await wick.submit("wait", chat="other")
    await until(lambda: run.calls)
    await wick.say("/module sample off")
    gate.set()
    assert (await run.wait()).text == "Waited."


async def test_storage_is_scoped_and_keeps_awkward_values(wick):
    wick.install("a.py", module("pass", name="One"))
    wick.install("b.py", module("pass", name="Two"))
    await wick.start("one", "two")
    wick.module("one").store["key"] = value = {1: [b"\0", None, 2.5], "é": True}
    with pytest.raises(TypeError):
        wick.module("one").store["key"] = {(1, 2): "unreadable"}
    await wick.restart()
    assert wick.module("one").store["key"] == value
    assert wick.module("two").store.get("key") is None


async def test_a_blocked_channel_holds_up_nothing_else(wick, monkeypatch):
    typed, shown = threading.Semaphore(1), []

    def keyboard(prompt):
        shown.append(prompt)
        typed.acquire()
        return "hi"

    monkeypatch.setattr("builtins.input", keyboard)
    monkeypatch.setattr("builtins.print", lambda prefix, text: shown.append(text))
    wick.install("plain.py", PLAIN, "channel")
    await wick.start(channels=["plain"])
    await until(lambda: len(shown) == 3)
    assert shown == ["you> ", "OK", "you> "]  # the reply came before the next prompt
    assert await wick.say("meanwhile") == "OK"
    wick.manager.channel_named("plain").announce("Tea time")
    await until(lambda: "Tea time" in shown)
    chat = next(c for c in wick.manager.chats.list() if c.channel == "plain")
    assert [m.text for m in wick.manager.chats.history(chat.id)] == ["hi", "OK", "Tea time"]
    await wick.say("/channel plain off")
    requests = len(wick.model.requests)
    typed.release()
    await until(lambda: "wick-plain" not in [thread.name for thread in threading.enumerate()])
    assert len(wick.model.requests) == requests


async def by_command(wick, name, on):
    await wick.say(f"/module {name} {'on' if on else 'off'}")


async def directly(wick, name, on):
    """What the command does once it has saved the choice."""
    plugins = wick.manager.plugins
    await (plugins.lifecycle.start if on else plugins.lifecycle.stop)(plugins.find("module", name))


@pytest.mark.parametrize(
    ("switch", "times"), [(by_command, 1), pytest.param(directly, 500, marks=pytest.mark.live)]
)
async def test_toggling_leaks_no_task_or_instance(wick, switch, times):
    wick.install("water.py", WATER)
    await wick.start(config={"model": {"url": ""}})
    tasks, instances = asyncio.all_tasks(), weakref.WeakSet()
    for name in [slot.name for slot in wick.manager.plugins.all("module")]:
        for _ in range(times):
            await switch(wick, name, True)
            instances.add(wick.module(name))
            await asyncio.sleep(0)
            await switch(wick, name, False)
    await until(lambda: asyncio.all_tasks() <= tasks)
    await until(lambda: gc.collect() >= 0 and not instances)
    private = [code for name, code in sys.modules.items() if name.startswith(PREFIX)]
    assert not [code for code in private if hasattr(code, "Water")]
