"""Models whose server or template takes no tools."""

import pytest

from core.testing.model import Error

REFUSAL = Error(400, {"error": {"message": "library/gemma3:4b does not support tools"}})
PROPS = {
    "default_generation_settings": {"n_ctx": 4096},
    "chat_template_caps": {"supports_tools": False},
}
CALL = (
    '<tool_call>\n{"name": "calculator_calculate", "arguments": {"expression": "%s"}}\n</tool_call>'
)


async def test_after_a_refusal_the_tools_go_as_text_and_the_prompt_still_only_grows(wick):
    await wick.start("identity", "calculator")
    calls = f"Let me see.\n{CALL % '6*7'}\n{CALL % '2+3'}"
    wick.model.script(REFUSAL, calls, "42 and 5.")
    assert (await wick.turn("Two sums, please.")).tools == ("calculator_calculate",) * 2
    await wick.restart()
    await wick.say("Thanks!")
    refused = wick.model.requests.pop(0)
    system, _, called, results, *_ = wick.model.last["messages"]
    assert system["content"].startswith(refused["messages"][0]["content"])
    assert refused["tools"][0]["function"]["description"] in system["content"]
    assert called == {"role": "assistant", "content": calls}
    assert results["role"] == "user"
    assert results["content"].startswith("The tool returned:\n42\n\nThe tool returned:\n5\n")
    assert not any("tools" in request for request in wick.model.requests)
    assert wick.model.prefix_breaks == 0


@pytest.mark.parametrize("modules", [(), ("calculator",)])
async def test_a_template_that_would_drop_tools_is_known_beforehand(wick, modules):
    wick.model.pages = {"/props": PROPS}
    await wick.start(*modules)
    assert await wick.say("hello") == "OK"
    assert "tools" not in wick.model.last
    roles = [message["role"] for message in wick.model.last["messages"]]
    assert roles == ["system"] * len(modules) + ["user"]
    assert ("<tools>" in await wick.say("/context", chat="empty")) == bool(modules)
