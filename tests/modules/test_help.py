import pytest

from core.base import tokens


async def test_the_model_reads_the_shipped_manual(wick):
    await wick.start("help")
    answer = await wick.call("help_search", question="How do I restore a backup?")
    assert answer.startswith("**backup.md") and "wick restore" in answer
    assert tokens.estimate(answer) < 800


async def test_the_manual_answers_with_no_model(wick, model):
    await wick.start("help")
    assert "/memory pin" in await wick.say('/manual pin a "memory* (NEAR')
    assert "Memory" in await wick.say("/manual what can you do?")
    assert "says nothing" in await wick.say("/manual xylophonist")
    assert not model.requests


@pytest.mark.parametrize(
    ("hinted", "texts"),
    [
        (
            True,
            [
                "What can you do?",
                "how do I connect Telegram?",
                "Does Wick work offline?",
                "where is my data stored?",
                "how do I change the model",
                "can you set up discord for me",
                "what does /compact do?",
                "How does your memory work?",
                "how can I back up?",
                "which modules are there",
            ],
        ),
        (False, ["hello", "How are you?", "how do I boil an egg?", "what time is it?"]),
    ],
)
async def test_questions_about_wick_bring_the_tool_along(wick, model, hinted, texts):
    await wick.start("help")
    for text in texts:
        await wick.say(text, session=text)
        assert ("help_search(" in model.last_text) == hinted, text
