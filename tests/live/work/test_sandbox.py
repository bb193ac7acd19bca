"""The shell inside real bubblewrap."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from core.testing.harness import until
from tests.modules.work.support import call, play, put
from tests.support import need

pytestmark = pytest.mark.live


@pytest.fixture(autouse=True)
def bubblewrap():
    need(shutil.which("bwrap"), "bubblewrap")


async def run(wick, command):
    played = await play(wick, call("shell_run", command=command))
    assert not played.asked
    return played.last


async def test_only_the_workspace_is_writable_and_the_rest_is_unseen(
    wick, home, workspace, tmp_path
):
    private = put(tmp_path / "private.txt", "private words")
    script = put(home / "skills/hello/run.sh", "echo from a skill")
    await wick.start("shell")
    assert (await wick.module("shell").on_doctor())[0][0]
    assert await run(wick, f"sh {script} > made.txt; ls {home}") == "skills\nworkspace"
    assert (workspace / "made.txt").read_text() == "from a skill\n"
    assert (await run(wick, f"cat {private} ../config.yaml")).count("No such file") == 2
    checks = (
        f"for p in / /usr /etc /proc/sys/kernel/hostname {script}; do test -w $p && echo $p; done"
    )
    assert await run(wick, f"{checks}; echo x > {private}; echo checked") == "checked"
    assert private.read_text() == "private words"


async def test_the_environment_is_clean(wick, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "private words")
    await wick.start("shell")
    seen = await run(wick, "env; cat /proc/[0-9]*/environ | tr '\\0' ' '")
    assert "PATH=" in seen and "private words" not in seen


async def test_the_network_is_off_unless_allowed(wick, site):
    site.add("/", text="hello")
    fetch = f"exec 3<>/dev/tcp/127.0.0.1/{site.port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3"
    await wick.start("shell")
    assert (await run(wick, fetch)).startswith("Error") and site.hits == []
    await wick.manager.configure({"modules.shell.network": True})
    assert (await run(wick, fetch)).endswith("hello")
    assert (await play(wick, call("shell_run", command="true"))).asked  # that was outside text


async def test_wicks_home_stays_hidden_inside_the_workspace(wick, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    put(tmp_path / ".ssh/id", "needle"), put(tmp_path / ".netrc", "needle")
    wick.home = put(tmp_path / "data/share/wick/token", "needle").parent
    put(tmp_path / "letter.txt", "needle")
    await wick.start("shell", env={"WORKSPACE_DIR": str(tmp_path)})
    assert await run(wick, "grep -rls needle .; true") == "./letter.txt"
    assert "Read-only" in await run(wick, "touch data/share/wick/config.yaml")
    assert "busy" in await run(wick, "mv data elsewhere")
    assert wick.manager.home.config.exists()


async def test_stop_ends_the_whole_tree(wick, workspace):
    def sleepers():
        found = 0
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                found += file.read_bytes() == f"sleep\0{seconds}\0".encode()
        return found

    seconds = f"100.{wick.model.port}"
    await wick.start("shell")
    wick.model.script(
        call("shell_run", command=f"(env -i setsid sleep {seconds} &); sleep {seconds}")
    )
    turn = await wick.submit("Go.")
    await until(lambda: sleepers() == 2)
    await wick.say("/stop")
    assert (await turn.wait()).status == "stopped"
    await until(lambda: not sleepers(), 10)


async def test_a_whole_job_in_4096_tokens(wick, workspace, site):
    """Each reply is made from what the model was really sent."""
    wick.model.context = 4096
    page = "<html><body><article><p>{}</p><p>FACT: {}</p></article></body></html>"
    facts = ["North grew.", "South shrank.", "West held."]
    urls = [
        site.add(
            f"/{n}", text=page.format("Background noise. " * 20, fact), content_type="text/html"
        )
        for n, fact in enumerate(facts)
    ]
    put(workspace / "sales.csv", "region,amount\nnorth,120\nsouth,30\nwest,50\n")
    on = {name: {"enabled": True} for name in ("files", "shell", "web", "agents")}
    on["web"]["allowed_hosts"] = [site.host]
    await wick.start(defaults=True, config={"modules": on})

    def results(request):
        return [message["content"] for message in request["messages"] if message["role"] == "tool"]

    played = await play(
        wick,
        call("agents_delegate", agent="researcher", task=f"Read {' '.join(urls)}"),
        [call("web_read", url=url) for url in urls],
        lambda request: " ".join(sorted(text.split("FACT: ")[1] for text in results(request))),
        call("shell_run", command="awk -F, 'NR > 1 {sum += $2} END {print sum}' sales.csv"),
        lambda request: call("files_write", path="report.md", content="\n".join(results(request))),
        text=f"Read {', '.join(urls)}, total sales.csv, and write report.md.",
        answer="/approve",
    )
    assert played.outcome.status == "answered"
    assert (workspace / "report.md").read_text() == "North grew. South shrank. West held.\n200"
    assert [ask.name for ask in played.asked] == ["shell_run"]
    assert "Background noise" not in wick.model.last_text
