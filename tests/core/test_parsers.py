"""Properties of what Wick parses itself."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, Optional

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import events
from core.api.signature import Signature
from core.base import tokens
from core.base.errors import UserError
from core.config.providers import PROVIDERS
from core.llm.dialect import Dialect
from core.llm.stream import Assembly
from core.messages import Message, ToolCall
from core.testing.model import delta, strict_problems

KEYS = "choices delta content tool_calls function name arguments index id usage reasoning text"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)
PIECES = [
    *("<think>", "</think>", "<tool_call>", "</tool_call>", '{"name": "f", "arguments": {"a": 1}}'),
    *("[TOOL_CALLS]", "[ARGS]", "<function=f>", "</function>", "<parameter=a>", "</parameter>"),
    *("<|tool_call>call:f", '<|"|>', "<tool_call|>", "<|tool_call_start|>", "[f(a=", ")]"),
    *("<｜tool▁call▁begin｜>f", "<|channel|>commentary to=functions.f<|message|>"),
    *("```", "{", "{}", "f", " ", "\n", "text", "<", "[", "`", "```json\n"),
]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def assemble(chunks):
    shown = []

    def emit(event):
        if isinstance(event, events.Text):
            shown.extend(event.delta)
        elif isinstance(event, events.Retract):
            del shown[len(shown) - event.chars :]

    assembly = Assembly(emit, {"f"})
    for chunk in chunks:
        assembly.feed(chunk)
    message = assembly.message()
    assert "".join(shown) == message.text
    return message


@given(MARKUP, st.integers(1, 9))
def test_how_a_reply_is_chunked_makes_no_difference(text, size):
    whole = assemble([delta(content=text)])
    pieces = assemble(delta(content=text[i : i + size]) for i in range(0, len(text), size))
    assert (pieces.text, pieces.reasoning) == (whole.text, whole.reasoning)
    assert [(c.name, c.arguments) for c in pieces.calls] == [
        (c.name, c.arguments) for c in whole.calls
    ]


WORD = st.from_regex(r"[a-z]{1,5}_", fullmatch=True)
VALUE = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text("a é{}[]():,='\"\\\n", max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORD, inner, max_size=3),
    max_leaves=8,
)


def as_gemma(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_gemma(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_gemma, value)) + "]"
    return f'<|"|>{value}<|"|>' if isinstance(value, str) else json.dumps(value)


@given(st.dictionaries(WORD, VALUE, max_size=3))
def test_arguments_that_are_not_json_arrive_as_they_were_meant(arguments):
    in_python, in_json = (
        ", ".join(f"{key}={spell(value)}" for key, value in arguments.items())
        for spell in (repr, json.dumps)
    )
    for text in (
        f"<|tool_call>call:f{as_gemma(arguments)}<tool_call|>",
        f"<|tool_call_start|>[f({in_python})]<|tool_call_end|>",
        f"<|tool_call_start|>f({in_json})<|tool_call_end|>",
    ):
        message = assemble([delta(content=f"So: {text}")])
        assert (message.text, [call.arguments for call in message.calls]) == ("So:", [arguments])


CALL = '<tool_call>{"name": "f", "arguments": {}}</tool_call>'
SAME = None
QUOTED = [
    ("It writes `</think>` and answers.", SAME, 0),
    ("It writes ``a ` and </think>`` too.", SAME, 0),
    ("See:\n```xml\n</think>\n```\nDone.", SAME, 0),
    (f"Write `{CALL}` to call.", SAME, 0),
    ("<think>They ask about `</think>`.</think>A tag.", "A tag.", 0),
    ("They ask about `</think>`.</think>A tag.", "A tag.", 0),
    ("<think>A stray `</think>Hi", "Hi", 0),
    ("A stray ` or ```\n</think>Use `x`.", "Use `x`.", 0),
    ("<think>\n```py\nopen</think>Hi", "Hi", 0),
    (f"A stray ` {CALL}", "A stray `", 1),
    (f"```json\n{CALL}\n```", "", 1),
    (f"```json\n{CALL}", "", 1),
    (f"So:\n```\n{CALL}\n```\n```json\n{CALL}\n```", "So:", 2),
    (f"```py\nx\n```\n{CALL}\n```py\ny\n```", "```py\nx\n```\n```py\ny\n```", 1),
    (f"```py\nx\n{CALL}\n```", "```py\nx\n```", 1),
    ("<think>\ud83d\ude00</think>a\ud83d\ude00b", "a😀b", 0),
]


@pytest.mark.parametrize(("text", "answer", "calls"), QUOTED, ids=range(len(QUOTED)))
def test_code_and_emoji_survive_any_chunking(text, answer, calls):
    for pieces in (text, *((text[:i], text[i:]) for i in range(len(text)))):
        message = assemble(delta(content=piece) for piece in pieces)
        assert (message.text, len(message.calls)) == (text if answer is SAME else answer, calls)


@pytest.mark.parametrize("text", ["Use `x`", "`x`", "Use ``x``", "```py\nx\n```\nSo `y`"])
def test_inline_code_is_shown_without_waiting_for_more(text):
    shown = []
    assembly = Assembly(shown.append, {"f"})
    for letter in text:
        assembly.feed(delta(content=letter))
    assert "".join(event.delta for event in shown) == text


def test_an_emoji_may_be_split_in_reasoning_and_in_arguments():
    message = assemble(
        delta(reasoning=half, tool_calls=[{"function": {"name": "f", "arguments": piece}}])
        for half, piece in (("\ud83d", '{"a": "\ud83d'), ("\ude00", '\ude00"}'))
    )
    assert (message.reasoning, message.calls[0].arguments) == ("😀", {"a": "😀"})


@given(st.lists(st.tuples(JSON, JSON, JSON, JSON), max_size=4))
def test_any_chunks_give_a_message_that_can_be_stored(junk):
    chunks = [
        chunk
        for a, b, c, d in junk
        for chunk in (
            {"choices": a, "usage": b},
            delta(
                content=c,
                tool_calls=[{"index": a, "id": b, "function": {"name": c, "arguments": d}}],
            ),
        )
    ]
    message = assemble(chunks)
    assert (
        msgspec.msgpack.decode(msgspec.msgpack.encode(message), type=Message).text == message.text
    )


@given(st.dictionaries(st.text(max_size=5), st.text(max_size=9) | st.integers(-99, 99)), st.data())
def test_no_cut_of_the_arguments_is_ever_accepted(arguments, data):
    text = json.dumps(arguments)
    cut = text[: data.draw(st.integers(0, len(text) - 1))]
    (call,) = assemble(
        [delta("length", tool_calls=[{"function": {"name": "f", "arguments": cut}}])]
    ).calls
    assert call.fault


@st.composite
def histories(draw):
    messages, ids = [], []
    for role in draw(
        st.lists(
            st.sampled_from(["user", "assistant", "tool", "announcement", "summary"]), max_size=12
        )
    ):
        calls = [
            ToolCall(f"{len(ids) + n:09}", "f")
            for n in range(draw(st.integers(0, 2)) * (role == "assistant"))
        ]
        ids += [call.id for call in calls]
        answers = draw(st.sampled_from([*ids, "unknown"]))
        messages.append(
            Message(
                role=role,
                text=draw(st.sampled_from(["", "text"])),
                calls=tuple(calls),
                call_id=answers,
            )
        )
    return [*messages, Message(role="user", text="now")]


@given(histories(), histories(), st.sampled_from(list(PROVIDERS.values())))
def test_even_a_jumbled_history_renders_strictly_and_only_grows(history, more, rules):
    dialect = Dialect(rules, "model", Path())
    before = dialect.render("system", history)
    assert list(strict_problems({"messages": before})) == []
    later = [message for message in more if not message.calls and message.role != "tool"]
    assert dialect.render("system", history + later)[: len(before)] == before


def sample(
    text: str = "",
    whole: int = 0,
    real: float = 0,
    flag: bool = False,
    any_list: list = (),
    numbers: list[int] = (),
    any_dict: dict = None,  # noqa: RUF013
    scores: dict[str, float] | None = None,
    size: Literal["Small", "big"] = "big",
    maybe: Optional[int] = 5,  # noqa: UP045
    bare=3,
): ...


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("text", 12, "12"),
        ("text", "null", "null"),
        ("whole", " 7 ", 7),
        ("whole", 7.0, 7),
        ("whole", "9007199254740993", 9007199254740993),
        ("real", "1.5", 1.5),
        ("flag", "False", False),
        ("any_list", "a", ["a"]),
        ("any_list", [1, {}], [1, {}]),
        ("numbers", '["1", 2]', [1, 2]),
        ("any_dict", '{"a": [1]}', {"a": [1]}),
        ("scores", {"a": "2"}, {"a": 2.0}),
        ("size", "small", "Small"),
        ("maybe", None, None),
        ("bare", "4", 4),
    ],
)
def test_a_value_that_plainly_means_the_right_thing_is_accepted(name, sent, meant):
    value = Signature(sample).check({name: sent})[name]
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("whole", 1.5),
        ("whole", True),
        ("real", "nan"),
        ("flag", "maybe"),
        ("numbers", ["x"]),
        ("size", "huge"),
        ("any_dict", [1]),
    ],
)
def test_any_other_value_is_refused(name, sent):
    with pytest.raises(UserError, match=f"{name} must be"):
        Signature(sample).check({name: sent})


@given(st.dictionaries(st.sampled_from(list(sample.__annotations__)), JSON, max_size=2))
def test_checked_arguments_pass_the_check_unchanged(arguments):
    signature, checked = Signature(sample), None
    with suppress(UserError):
        checked = signature.check(arguments)
    assert checked is None or json.dumps(signature.check(checked)) == json.dumps(checked)


@given(st.text(), st.integers(8, 40))
def test_splitting_by_tokens_loses_nothing_and_keeps_the_limit(text, limit):
    pieces = tokens.split(text, limit)
    assert "".join(pieces) == text
    assert all(tokens.estimate(piece) <= limit for piece in pieces)
