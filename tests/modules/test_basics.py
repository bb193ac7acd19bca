"""identity, time, tokens, channel and calculator."""

from core.testing.harness import SetClock


def note(wick):
    return wick.model.last["messages"][-1]["content"]


async def test_the_identity_is_a_file_that_the_user_or_the_model_can_edit(wick):
    await wick.start("identity")
    (wick.home / "identity.md").write_bytes("\ufeffYou are Åda.\r\n".encode())
    await wick.call("identity_set", text="You are Bo.")
    await wick.say("hi")
    await wick.say("/undo")
    await wick.say("hi")
    prompts = [request["messages"][0]["content"] for request in wick.model.requests]
    assert prompts == ["You are Åda.", "You are Åda.", "You are Bo.", "You are Åda."]


async def test_the_model_is_told_the_time_and_once_a_day_the_date(wick):
    await wick.start(
        "time", config={"timezone": "Europe/Amsterdam"}, clock=SetClock("2026-07-01T21:40Z")
    )
    for expected in (
        "[Wednesday 2026-07-01, Europe/Amsterdam, 23:40]",
        "[23:50]",
        "[Thursday 2026-07-02, Europe/Amsterdam, 00:00]",
    ):
        await wick.say("hi")
        assert note(wick) == f"{expected}\n\nhi"
        await wick.tick(600)
    assert (
        await wick.call("time_now", zone="tokyo")
        == "Thursday 2026-07-02 07:10 Asia/Tokyo (UTC+0900)"
    )


async def test_the_model_sees_its_context_use(wick):
    wick.model.context = 4096
    await wick.start("tokens")
    for _ in range(2):
        await wick.say("word " * 1000)
    await wick.say("hi")
    assert note(wick) == "[Context 50% full]\n\nhi"
    assert "of 4096 tokens (5" in await wick.call("tokens_usage")


async def test_the_model_is_told_once_where_the_user_is(wick):
    await wick.start("channel")
    await wick.say("one")
    await wick.say("two")
    assert wick.model.last_text.count("writes from tester") == 1
    await wick.say("hi", chat="room", sender="7", name="Sam", group=True)
    assert note(wick).endswith("This is a group chat.]\n\nSam: hi")


async def test_the_calculator_is_exact_and_refuses_anything_but_arithmetic(wick):
    await wick.start("calculator")
    for expression, answer in {
        "0.1 + 0.2": "0.3",
        "2^64": "18446744073709551616",
        "15% of $80": "12",
        "3 x 4 ÷ 8 =": "1.5",
        "SQRT(16) + max(1, 2)": "6",
        "17 % 5": "2",
        "1,000 * 2": "ambiguous",
        "1/0": "divides by zero",
        "9**9**9": "too large",
        "factorial(99999)": "too large",
        "1e308*10": "too large",
        "(-8)^0.5": "cannot",
        "pi.real": "cannot",
        "sqrt": "cannot",
        "__import__('os')": "Use only",
        "(" * 400: "cannot",
    }.items():
        outcome = await wick.turn(f"/calc {expression}")
        assert outcome.text == answer or answer in outcome.reason, expression
