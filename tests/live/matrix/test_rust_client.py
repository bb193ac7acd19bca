"""matrix-nio on both sides could hide a shared mistake, so this uses Element's own cryptography."""

import asyncio
import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.live.matrix.homeserver import PASSWORD
from tests.support import CACHE, need

pytestmark = pytest.mark.live

PACKAGE = "@matrix-org/matrix-sdk-crypto-wasm"


@pytest.fixture
def packages():
    folder, npm = CACHE / "wick-matrix-sdk", need(shutil.which("npm"), "npm")
    if not (folder / "node_modules" / PACKAGE).exists():
        subprocess.run(
            [npm, "install", "--silent", "--prefix", folder, f"{PACKAGE}@18"], check=True
        )
    return folder


async def test_it_chats_with_wick_and_verifies_it_by_emoji(packages, pocket):
    app, user = pocket.app, pocket.app.owner.replace("owner", "rust")
    await pocket.start(owners=[app.owner, user])
    pocket.model.script("Hello from Python")
    script = Path(__file__).with_name("rust_client.mjs")
    client = await asyncio.create_subprocess_exec(
        "node", script, packages, app.synapse, user, PASSWORD, app.bot, stdout=subprocess.PIPE
    )

    async def step():
        return json.loads(await asyncio.wait_for(client.stdout.readline(), 60))

    try:
        assert await step() == "Hello from Python"
        assert "Hello from Rust" in pocket.model.last_text
        emoji = [symbol[0] for symbol in await step()]
        assert re.search(".+".join(emoji), await pocket.wick.say("/verify"))
        await pocket.wick.say("/verify yes")
        assert await step() is True
    finally:
        with suppress(ProcessLookupError):
            client.kill()
        await client.communicate()
