import pytest

from core.testing.harness import SetClock

pytestmark = pytest.mark.live


async def test_the_memory_panel(sized):
    from playwright.async_api import expect

    await sized.start("memory", clock=SetClock("2026-06-17T12:00+00:00"))
    wick = sized.wick
    for command in ("I live in Leiden", "I live in Ghent", "I am allergic to <b>peanuts</b>"):
        await wick.say(f"/remember {command}")
    await wick.say("The spare key is under the blue flowerpot")
    page = await sized.open("#/panel/memory")

    def row(text):
        return page.get_by_role("main").get_by_role("listitem").filter(has_text=text)

    await page.get_by_label("Something to remember").fill("I take my coffee black")
    await page.keyboard.press("Enter")
    await expect(row("coffee black")).to_contain_text("Added in the Memory panel")
    await wick.say("/memory pin peanuts")
    await expect(page.get_by_role("heading", name="Pinned to every chat")).to_be_visible()
    await expect(row("<b>peanuts</b>")).to_contain_text("Saved with /remember")
    await sized.check(page, "memory")

    await page.get_by_role("link", name="Replaced").click()
    await expect(row("Leiden")).to_contain_text("replaced by #2")
    await page.get_by_placeholder("Search memories and past chats").fill("where is the key?")
    await expect(row("flowerpot").first).to_contain_text("You said in")
    await sized.check(page, "memory-search")
    await row("You said in").get_by_role("button").click()
    await page.get_by_text("Forget", exact=True).click()
    await expect(row("You said in")).to_have_count(0)
    assert "Nothing matches" in await wick.say("/recall flowerpot")
