import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.markup import split, to_basic_markdown, to_html, to_inline_html, to_plain, utf16_length
from core.markup.parsing import parser
from tests.channels.apps.telegram import Entities

MARKS = ["\n", "\n\n", "\r\n", " ", "    ", "\t", "```", "```\n", "~~~", "`", "- ", "> ", "# "]
MARKS += ["**", "_", "~~", "| ", "|-|-|\n", "---", "[", "](", ")", "<b>", "&", "\\"]
WORDS = st.text("aZé漢😀", min_size=1, max_size=12) | st.just("😀x" * 40)
NOISE = st.lists(st.sampled_from(MARKS) | WORDS, max_size=120).map("".join)
LINES = st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=8)
BLOCKS = st.lists(
    LINES.map("\n".join)
    | LINES.map(lambda lines: "```py\n" + "\n\n".join(lines) + "\n```")
    | LINES.map(lambda lines: "> " + "\n> ".join(lines)),
    max_size=8,
)
TABLE = "| Day | Kg |\n|---|---|\n| Monday | **3** |"


def letters(text):
    return "".join(re.findall("[aZé漢😀x]", text))


def code_in(text):
    return "".join(token.content for token in parser().parse(text) if token.type == "fence")


@settings(max_examples=300)
@given(NOISE, st.integers(20, 200))
def test_splitting_any_text_loses_nothing_and_exceeds_no_limit(text, limit):
    pieces = split(text, limit)
    assert all(piece.strip() and utf16_length(piece) <= limit for piece in pieces)
    rest = iter(letters("".join(pieces)))  # only a fence's label or a table's head is repeated
    assert all(letter in rest for letter in letters(text))


@given(BLOCKS, st.integers(40, 400))
def test_blocks_that_fit_stay_whole_and_code_stays_code(blocks, limit):
    text = "\n\n".join(blocks)
    pieces = split(text, limit)
    assert letters("".join(pieces)) == letters(text)
    assert letters("".join(map(code_in, pieces))) == letters(code_in(text))
    for block in blocks:
        assert utf16_length(block) > limit or any(block in piece for piece in pieces)


@settings(max_examples=40)
@given(BLOCKS, st.integers(100, 400))
def test_a_limit_on_the_converted_form_is_kept_too(blocks, most):
    def fits(piece):
        return len(to_html(piece).encode()) <= most

    pieces = split(text := "\n\n".join(blocks), 400, fits)
    assert all(map(fits, pieces)) and letters("".join(pieces)) == letters(text)


@settings(max_examples=200)
@given(NOISE.filter(str.strip))
def test_any_text_becomes_html_that_telegram_takes(text):
    assert Entities(to_inline_html(text)).text.strip()


def test_a_long_table_repeats_its_head_and_nested_code_is_lifted_out():
    assert split(TABLE + "\n| Tuesday | 4 |" * 2, 60) == [
        TABLE + "\n| Tuesday | 4 |",
        "| Day | Kg |\n|---|---|\n| Tuesday | 4 |",
    ]
    nested = "1. Run this first:\n   ```sh\n   make\n\n   make test\n   ```\n2. Rest."
    assert split(nested, 40) == ["1. Run this first:", "```sh\nmake\n\nmake test\n```\n2. Rest."]


@pytest.mark.parametrize(
    ("text", "html", "plain"),
    [
        ("# Hi\n**a** _b_ ~~c~~", "<b>Hi</b>\n\n<b>a</b> <i>b</i> <s>c</s>", "Hi\n\na b c"),
        ("<b> & `<i>` a\\*b", "&lt;b&gt; &amp; <code>&lt;i&gt;</code> a*b", "<b> & <i> a*b"),
        ("[x](http://h/?a&b)", '<a href="http://h/?a&amp;b">x</a>', "x (http://h/?a&b)"),
        ("[x](tg://user?id=1)", "x (tg://user?id=1)", "x (tg://user?id=1)"),
        ("3. a\n   - b\n4. c", "3. a\n   • b\n4. c", "3. a\n   • b\n4. c"),
        ("> a\n> > b", "<blockquote>a\n\nb</blockquote>", "> a\n> \n> b"),
        ('```"\n1<2', '<pre><code class="language-&quot;">1&lt;2</code></pre>', "1<2"),
        (
            TABLE,
            "<pre>Day     Kg\n──────  ──\nMonday  3</pre>",
            "Day     Kg\n──────  ──\nMonday  3",
        ),
        (">" * 200 + " deep", "&gt;" * 200 + " deep", ">" * 200 + " deep"),
    ],
)
def test_conversion(text, html, plain):
    assert (to_inline_html(text), to_plain(text)) == (html, plain)


def test_full_html_loads_nothing_and_basic_markdown_has_no_tables():
    html = to_html("![x](http://h/a.png) <img src=x> [y](javascript:z)")
    assert "<img" not in html and html.count("href") == 1
    simple = "**Small**\n```\nDay     Kg\n──────  ──\nMonday  3\n```\n\n*end*"
    assert to_basic_markdown(f"#### Small\n{TABLE}\n\n*end*") == simple
