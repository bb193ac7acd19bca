"""How long a chat takes to open in Chromium, by its length.

Usage: python -m benchmarks.web
"""

import asyncio
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright

from core.base.home import Home
from core.launch import Launch
from core.manager import Manager
from core.messages import Message

LENGTHS = (40, 5000)
ROUNDS = 15
ANSWER = "Here is **one** way:\n\n- first\n- second\n\n```python\nprint(sum(range(10)))\n```"
# From the change of address to the first frame that is painted with messages in it.
OPEN = """async chat => {
    const frame = () => new Promise(requestAnimationFrame);
    location.hash = "#/";
    while (document.querySelector(".entry")) await frame();
    const began = performance.now();
    location.hash = `#/chat/${chat}`;
    while (!document.querySelector(".entry")) await frame();
    await frame();
    return performance.now() - began;
}"""


def fill(manager: Manager) -> None:
    with manager.db.transaction():
        for length in LENGTHS:
            chat = manager.chats.create("webui", id=str(length))
            for number in range(length // 2):
                manager.chats.add(chat.id, Message(role="user", text=f"Question {number}?"))
                manager.chats.add(chat.id, Message(role="assistant", text=ANSWER))


async def main(home: Path) -> None:
    launch = Launch(Home(home), channels=("webui",), env={"WICK_PORT": "0"})
    async with Manager.running(launch) as manager, async_playwright() as playwright:
        fill(manager)
        web = manager.channel_named("webui")
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = await browser.new_page()
        await page.goto(f"{web.location.url}/login?code={web.access.new_link_code()}#/")
        times: dict[int, list[float]] = {length: [] for length in LENGTHS}
        for _ in range(ROUNDS):
            for length in LENGTHS:
                await page.wait_for_timeout(500)  # the context meter of the last chat has settled
                times[length].append(await page.evaluate(OPEN, str(length)))
        await browser.close()
    for length, taken in times.items():
        print(f"{length:>6,} messages: {statistics.median(taken):.0f} ms (median of {ROUNDS})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
