import asyncio

import pytest
from playwright.async_api import expect

from core.testing.model import Call, Chunks, delta

pytestmark = pytest.mark.live

ANSWER = """Each of you pays **€28.75**, tip included.

| Item | Amount |
|---|--:|
| Dinner | €100.00 |
| Tip (15%) | €15.00 |

To work out the next one yourself:

```python
def share(bill: float, people: int) -> float:
    return round(bill * 1.15 / people, 2)  # with the tip
```
"""

HOSTILE = """<script>window.hacked = 1</script><img src=x onerror="window.hacked = 1">

[click](javascript:window.hacked=1) [data](data:text/html,hi) [own](/login?code=x)
![secret](https://pictures.example/leak?q=1) ![own](/api/logs)

```"><img src=x onerror=window.hacked=1>
</code></pre><script>window.hacked = 1</script>
```

| <iframe src="/"> | b |
|:-:|--:|
| <style>body {display: none}</style> | LONG |
""".replace("LONG", "w" * 400)


def box(page):
    return page.get_by_role("textbox", name="Message", exact=True)


async def say(page, text):
    await box(page).fill(text)
    await page.get_by_role("button", name="Send", exact=True).click()


def replies(page):
    return page.locator(".is-reply")


def held(first, rest):
    """A reply that pauses between its two halves until the event is set."""
    gate = asyncio.Event()
    return gate, Chunks([delta(content=first), gate, delta(content=rest), delta("stop")])


async def settled(page):
    await expect(page.locator(".live, .unsent")).to_have_count(0)


def said(ui):
    chats = ui.wick.manager.chats
    return [m.text for chat in chats.list() for m in chats.history(chat.id) if m.role == "user"]


async def test_first_run(sized, wick, model):
    (wick.home / "config.yaml").write_text("timezone: UTC\n")
    model.names = ["gemma-3-4b", "qwen3-8b"]
    model.script("Hello there, good to meet!", "Ready when you are.")
    await sized.start(env={"WICK_LOCAL_SERVERS": model.url})
    page = await sized.open()
    await page.get_by_role("radio", name="qwen3-8b").check()
    await sized.check(page, "welcome")
    await page.get_by_role("button", name="Say hello").click()
    await expect(page.get_by_text("Hello there, good to meet!")).to_be_visible()
    await sized.check(page, "welcome-done")
    await page.get_by_role("link", name="Start chatting").click()
    await expect(page.get_by_role("button", name="Model: qwen3-8b")).to_be_visible()
    await sized.check(page, "empty")
    await say(page, "Hi")
    await expect(replies(page)).to_contain_text("Ready when you are.")
    assert "name: qwen3-8b" in (wick.home / "config.yaml").read_text()


async def test_a_tool_turn_with_approval(sized, model):
    await sized.start("calculator", config={"agent": {"ask_before": ["calculator"]}})
    (tool,) = sized.wick.manager.plugins.get("module", "calculator").members.tools
    thought = delta(reasoning_content="A tip of 15% makes it 115, and then four ways.")
    model.script(
        Call(tool.name, {"expression": "100 * 1.15 / 4"}),
        Chunks([thought, delta(content=ANSWER), delta("stop")]),
    )
    page = await sized.open(permissions=["clipboard-read", "clipboard-write"])
    await say(page, "Split a €100 dinner four ways, with a 15% tip")
    await expect(page.get_by_role("group", name="Approval")).to_contain_text("100 * 1.15 / 4")
    await sized.check(page, "approval")
    await page.get_by_role("button", name="Allow once").click()
    await expect(page.get_by_role("cell", name="€15.00")).to_be_visible()
    await settled(page)
    await expect(page.locator(".code .k").first).to_have_text("def")
    await expect(page.get_by_text("then four ways")).to_be_hidden()
    await page.get_by_role("button", name="Copy code").click()
    assert (await page.evaluate("navigator.clipboard.readText()")).startswith("def share(bill")
    await page.locator(".tool summary").click()
    await page.get_by_text("Reasoning", exact=True).click()
    await expect(page.locator(".tool pre").last).to_contain_text("28.75")
    await expect(page.get_by_text("then four ways")).to_be_visible()
    await sized.check(page, "tool-turn")
    await page.get_by_role("button", name="Context:").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Split a €100 dinner")
    await sized.check(page, "context")
