async def test_preferences_reach_the_prompt_and_last(wick, model):
    await wick.start("style")
    await wick.say("Hello")
    assert model.last["messages"][0]["role"] == "user"
    await wick.say("/style Warm, BRIEF")
    await wick.say("/style language Dutch")
    await wick.call("style_set", emoji="none")
    await wick.restart()
    await wick.say("Hello")
    assert model.last["messages"][0]["content"] == (
        "Be warm and encouraging. Answer in one or two sentences. Use no emoji. Reply in Dutch."
    )
    assert "tone: **warm**" in await wick.say("/style")
    assert await wick.say("/style reset") == "From now on: no preferences."


async def test_a_bad_choice_changes_nothing(wick):
    await wick.start("style")
    assert "Choose from" in (await wick.turn("/style warm shouty")).reason
    assert "should be one of" in (await wick.turn("/style tone shouty")).reason
    assert (await wick.call("style_set")).startswith("Error")
    assert (await wick.turn("/style warm", sender="77")).status == "failed"
    assert "tone: **any**" in await wick.say("/style")
