"""The real `wick serve` and `wick token`."""

import socket

import aiohttp
import pytest

from core.cli import main
from tests.support import free_port


async def test_the_printed_links_and_token_let_the_owner_in(cli):
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = await cli.serve("--port", port)
    await server.stdout.readline()
    printed = (await server.stdout.readline()).decode().strip()
    token, fresh = (await cli.run("token")).stdout.split()
    for link in (printed, fresh):
        assert link.startswith(f"{url}/login?code=")
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
            assert 'id="app"' in await (await browser.get(link)).text()
    async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as program:
        answer = await program.post("/v1/chat", json={"content": "hi"})
        assert (await answer.json())["response"] == "OK"
        for path, name in (("/v1/reminders", "reminders"), ("/v1/memory/search?q=a", "results")):
            assert await (await program.get(path)).json() == {name: []}


async def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = await cli.run("serve", "--port", port := other.getsockname()[1])
    assert result.returncode == 1 and f"Port {port} is in use" in result.stderr


async def test_a_server_with_an_impossible_port_exits(cli, capsys):
    with pytest.raises(SystemExit, match="2"):
        main.run(["--home", str(cli.home), "serve", "--port", "99999"])
    assert "--port should be from 0 to 65535" in capsys.readouterr().err
    cli.env["WICK_PORT"] = "99999"
    result = await cli.run("serve")
    assert result.returncode == 1 and "WICK_PORT" in result.stderr
