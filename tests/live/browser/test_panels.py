"""Today and the other panels, with the real modules behind them."""

import asyncio

import pytest
from playwright.async_api import expect

from core.testing.harness import SetClock, until
from core.testing.model import Call

pytestmark = pytest.mark.live

MORNING = "2026-03-12T09:10+00:00"
A_DAY = [
    "/todo Send the tax form today ! ~20m",
    "/todo Book the train to Ghent today",
    "/todo Water the plants today",
    "/todo Clear out the shed\n  Sort the tools\n  Take the paint to the tip",
    "/calendar add Dentist today 11:30 at Canal Street 4",
    "/calendar add Choir practice today 19:00",
    "/calendar add Farmers' market saturday 10:00",
    "/remind today at 16:00 to call the garage",
    "/remind every monday at 8 to put the bins out",
    "/habit add Stretch",
    "/habit add Read ten pages",
    *(f"/habit stretch 2026-03-{day:02}" for day in (2, 3, 5, 6, 7, 9, 10, 11, 12)),
    "/list Shopping: oat milk, eggs, basil, lemons",
    "/note Gift ideas: a **kite**, a pocket atlas, pottery lessons",
    "/routine add Morning: water, stretch 5m, breakfast 15m",
    "/remember I prefer appointments before noon",
    "/remember My bike's frame number is 4471",
]
SIGNS = {
    "today": "Dentist",
    "tasks": "Sort the tools",
    "calendar": "Choir practice",
    "scheduler": "put the bins out",
    "habits": "Read ten pages",
    "lists": "basil",
    "notes": "Gift ideas",
    "routines": "Morning",
    "memory": "frame number",
}


async def a_day(ui):
    await ui.start(defaults=True, clock=SetClock(MORNING), config={"model": {"name": "qwen3-8b"}})
    for command in A_DAY:
        outcome = await ui.wick.turn(command)
        assert outcome.status == "answered", (command, outcome.reason)
    ui.wick.manager.chats.update(outcome.chat, hidden=True)


async def test_each_panel_draws_a_real_day(sized):
    await a_day(sized)
    page = await sized.open(now=MORNING)
    for name, sign in SIGNS.items():
        if sized.phone:
            await page.get_by_role("button", name="Show the sidebar").click()
        await page.locator(f"#sidebar a[href='#/panel/{name}']").click()
        await expect(page.locator(".blocks").get_by_text(sign).first).to_be_visible()
        await sized.check(page, f"panel-{name}")
    await page.goto(f"{sized.url}/#/panel/notes")
    await page.get_by_role("searchbox").press_sequentially("kite")
    await expect(page).to_have_url(f"{sized.url}/#/panel/notes?q=kite")
    await expect(page.get_by_role("searchbox")).to_be_focused()
    await page.get_by_role("link", name="Gift ideas").click()
    await expect(page.locator(".document strong")).to_have_text("kite")
    await sized.check(page, "panel-note")


async def test_capture_tick_undo_and_edit(sized):
    await sized.start("today", "tasks")
    page = await sized.open("#/panel/tasks")
    today = await sized.open("#/panel/today", beside=page)
    capture = page.locator(".capture input")
    for text in ("<b>Feed</b> the cat today", "Post the letter"):
        await capture.fill(text)
        await capture.press("Enter")
        await expect(page.get_by_role("checkbox", name=text[:12])).to_be_visible()
    await expect(today.get_by_text("<b>Feed</b> the cat").first).to_be_visible()
    await capture.fill("half a thought")
    await page.get_by_role("checkbox", name="the cat").click()
    await expect(today.locator(".highlight", has_text="the cat")).to_have_count(0)
    await page.locator(".toast").get_by_role("button", name="Undo").click()
    await expect(page.get_by_role("checkbox", name="the cat")).not_to_be_checked()
    await page.get_by_role("button", name="Options for Post the letter").click()
    await sized.check(page, "item-menu")
    await page.get_by_role("menuitem", name="Edit").click()
    await page.get_by_role("dialog").get_by_role("textbox").first.fill("Post the parcel")
    await sized.check(page, "item-edit")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("checkbox", name="Post the parcel")).to_be_visible()
    await page.reload()
    await expect(capture).to_have_value("half a thought")


async def test_a_receipt_in_the_chat_can_be_undone(sized, model):
    model.names = ["qwen3-8b"]
    await a_day(sized)
    for text in ("Ideas for a rainy Sunday", "What goes with leeks?"):
        await sized.wick.turn(text, session=text[:4])
    model.script(
        [Call("tasks_add", {"title": "Renew my passport"})],
        "It is on your list. It goes fastest in three small steps:\n\n"
        "1. **Find the old one.** Two minutes, and you can do it now.\n"
        "2. **Have a photo taken** on your way back from the dentist.\n"
        "3. **Book a slot** at the town hall, before noon as you like it.\n\n"
        "Shall I remind you about the photo at 12:15?",
    )
    page = await sized.open(now=MORNING)
    await page.get_by_label("Message", exact=True).fill("I keep putting off renewing my passport")
    await page.get_by_role("button", name="Send").click()
    await expect(page.get_by_role("button", name="Answer again")).to_be_visible()
    await sized.check(page, "receipt")
    await page.locator(".receipt").get_by_role("button", name="Undo").click()
    await expect(page.locator(".receipt")).to_contain_text("Undone")
    assert "passport" not in await sized.wick.say("/todo")
    if sized.phone:
        await page.get_by_role("button", name="Show the sidebar").click()
        await sized.check(page, "drawer")


async def test_a_reminder_arrives_live_and_stays_until_it_is_answered(sized, wick):
    await sized.start("scheduler", clock=SetClock(MORNING))
    page = await sized.open("#/settings", now=MORNING, permissions=["notifications"])
    await page.get_by_role("switch", name="Notifications").check()
    await page.evaluate(
        """() => {
            document.hasFocus = () => false;
            const show = ServiceWorkerRegistration.prototype.showNotification;
            ServiceWorkerRegistration.prototype.showNotification = async function (title, options) {
                await show.call(this, title, options);
                document.body.dataset.notified = options.body;
            };
        }"""
    )
    await sized.channel.send("user", "/remind in 5 minutes to stretch")
    await wick.tick(301)
    card = page.locator(".announcement")
    await expect(card).to_contain_text("stretch")
    await until(lambda: not wick.manager.outbox.counts())
    await expect(page.locator("body[data-notified*=stretch]")).to_be_attached()
    await page.reload()
    await expect(card).to_contain_text("stretch")
    await sized.check(page, "announcement")
    await card.get_by_role("button", name="Done").click()
    await expect(card).to_have_count(0)
    await expect(page.locator(".toast")).to_contain_text("stretch")


async def test_each_enter_is_one_task_while_the_server_is_slow(ui):
    await ui.start("tasks")
    page, gate = await ui.open("#/panel/tasks"), asyncio.Event()

    async def hold(route):
        await gate.wait()
        await route.continue_()

    await page.route("**/api/actions/**", hold)
    await page.locator(".capture input").press_sequentially("jam\ntea\nrice\n")
    gate.set()
    await expect(page.locator(".blocks").get_by_text("rice")).to_be_visible()
    titles = ui.wick.manager.db.query("SELECT title FROM tasks ORDER BY id")
    assert [title for (title,) in titles] == ["jam", "tea", "rice"]
