"""The shell without a sandbox. tests/live/work covers it inside bubblewrap."""

from pathlib import Path

from core import events
from core.testing.harness import until
from tests.modules.work.support import call, play

KEY = "sk-shell-0123456789"


async def start(wick, **settings):
    config = {"modules": {"shell": {"sandbox": "off", **settings}}, "model": {"key": KEY}}
    await wick.start("shell", config=config)


async def run(wick, command):
    return (await play(wick, call("shell_run", command=command), answer="/approve")).last


def alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


async def test_without_a_sandbox_every_command_asks(wick, workspace):
    await start(wick)
    commands = [call("shell_run", command=f"touch {name}") for name in "ab"]
    played = await play(wick, *commands, answer="/approve always")
    assert ["no sandbox" in ask.reason for ask in played.asked] == [True, True]
    assert played.last == "[Run without a sandbox.]"
    await play(wick, call("shell_run", command="touch c"))
    assert sorted(path.name for path in workspace.iterdir()) == ["a", "b"]


async def test_a_missing_bubblewrap_is_named(wick, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    await start(wick, sandbox="required")
    assert "bubblewrap" in await wick.call("shell_run", command="true")
    [(fine, text)] = await wick.module("shell").on_doctor()
    assert not fine and "bubblewrap" in text


async def test_environment_exit_code_and_limits(wick, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hidden")
    await start(wick, env={"GIVEN": 1})
    result = await run(wick, "echo [$SOME_TOKEN] $GIVEN; echo oops >&2; exit 3")
    assert result.startswith("Error: The command ended with exit code 3.\n[] 1\noops")
    assert "more than 50 MB" in await run(wick, "yes")
    await wick.manager.configure({"modules.shell.seconds": 0.3})
    assert "time limit of 0.3 seconds" in await run(wick, "sleep 60")


async def test_long_output_keeps_both_ends_and_no_part_of_a_secret(wick, workspace):
    (workspace / "out").write_text("first " + f"{KEY} " * 9000 + "last")
    await start(wick)
    await run(wick, "cat out")
    text = next(m.text for m in wick.manager.chats.since(0) if m.tool == "shell_run")
    assert text.startswith("first") and "last" in text and "left out" in text
    assert "sk-" not in text and "789" not in text and len(text) < 60_000


async def test_stop_ends_every_process(wick, workspace):
    await start(wick)
    script = "sleep 60 & echo $! > pids; (setsid sleep 60 & echo $! >> pids); touch up; wait"
    wick.model.script(call("shell_run", command=script))
    turn = await wick.submit("Go.")
    await until(lambda: any(isinstance(e, events.ApprovalNeeded) for e in turn.events))
    await wick.say("/approve")
    await until((workspace / "up").exists)
    pids = (workspace / "pids").read_text().split()
    assert [alive(pid) for pid in pids] == [True, True]
    await wick.say("/stop")
    assert (await turn.wait()).status == "stopped"
    await until(lambda: not any(map(alive, pids)), 10)


async def test_a_background_process_does_not_hold_the_answer_up(wick):
    await start(wick)
    pid = int((await run(wick, "sleep 600 & echo $!")).split()[0])
    await until(lambda: not alive(pid), 10)
