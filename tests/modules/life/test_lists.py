import pytest

from core import UserError
from tests.modules.life.support import Screen, do, refused


async def test_the_ways_to_add_all_reach_the_same_list(life):
    await do(life, "/list Groceries: milk", "/list packing for Rome: hat")
    ways = {
        "groceries eggs": "eggs",
        "GROCERIES add tea, 1,5 l juice": "tea, 1,5 l juice",
        "add rice to my grocery list": "rice",
        "add groceries jam": "jam",
        "groceries list: check the oil": "check the oil",
        'groceries: "salt, coarse", figs': "salt, coarse, figs",
        "groceries\r\n- [ ] oats, rolled\r\n\r\n* nuts": "oats, rolled, nuts",
    }
    for typed, added in ways.items():
        assert await do(life, f"/list {typed}") == f"Added to Groceries: {added}"
    assert await do(life, "/list packing for rome socks") == "Added to packing for Rome: socks"
    assert (
        await do(life, "/list") == "- Groceries: 11 items to go\n- packing for Rome: 2 items to go"
    )


async def test_a_new_name_starts_a_list_even_if_another_begins_with_it(life):
    assert await do(life, "/list add workout squats", "/list add dips") == "Added to workout: dips"
    for unclear in ("add packing socks", "workout done"):
        assert "Which" in await refused(life, f"/list {unclear}")
    assert await do(life, "/list work: stapler") == "Started the list work: stapler"


async def test_an_item_is_never_doubled_and_a_ticked_one_comes_back(life):
    await do(life, "/list shopping: Milk, eggs", "/list done EGGS")
    reply = await do(life, "/list shopping: milk, eggs, eggs")
    assert reply == "Added to shopping: eggs. Already on shopping: Milk"
    assert await do(life, "/list shopping") == "**shopping**\n- ☐ Milk\n- ☐ eggs"


async def test_an_item_on_two_lists_is_asked_about_and_a_miss_changes_nothing(life):
    await do(life, "/list shopping: soap, milk", "/list packing: soap")
    assert "- #1 soap (on shopping)\n- #3 soap (on packing)" in await refused(
        life, "/list done soap"
    )
    assert "No item matches “kale”" in await refused(life, "/list done milk, kale")
    assert "✓" not in await do(life, "/list shopping")
    assert await do(life, "/list done soap on packing") == "Ticked off: soap (packing)"
    assert await do(life, "/list shopping remove soap") == "Removed: soap (shopping)"
    for command in ("nothing", "clear shopping", "rename shopping to PACKING", "add kale", "done"):
        await refused(life, f"/list {command}")


async def test_a_list_can_be_used_again_cleared_renamed_and_deleted(life):
    await do(life, "/list packing: hat, map", "/list done hat, map", "/list reset packing")
    await life.call("lists_tick", items=["hat"])
    await life.call("lists_change", list="my packing list", action="clear_ticked")
    assert await do(life, "/list rename packing to Trip", "/list trip") == "**Trip**\n- ☐ map"
    assert (await do(life, "/list delete trip", "/list")).startswith("No lists yet")


async def test_the_panel(life):
    screen = Screen(life, "lists")
    await screen.enter("Shopping")
    await screen.enter("milk, eggs, tea")
    await screen.tick("milk")
    await screen.choose("Remove", "tea")
    assert (await screen.titles("Shopping"), await screen.titles("Ticked off")) == (
        ["eggs"],
        ["milk"],
    )
    await screen.choose("Clear")
    await screen.choose("Rename", to="Food")
    assert list(await screen.sections()) == ["Food"]


async def test_bringing_lists_in_twice_adds_nothing(life):
    bring = life.module("lists").bring_in
    records = [
        {"name": "today", "category": "todo", "items": ["[x] water", "[ ] stretch"]},
        {"name": "today", "category": "shop", "items": ["pears"]},
    ]
    assert await bring(records, dry_run=True) == {"added": 2, "known": 0}
    assert (await do(life, "/list")).startswith("No lists yet")
    assert await bring(records) == {"added": 2, "known": 0}
    assert await do(life, "/list today (todo)") == "**today (todo)**\n- ☐ stretch\n- ✓ water"
    await do(life, "/list remove pears")
    assert await bring(records) == {"added": 0, "known": 2}
    assert "pears" not in await do(life, "/list today (shop)")
    with pytest.raises(UserError, match="name"):
        await bring([{"items": []}])
