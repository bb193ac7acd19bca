import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels.webui.markdown import MAX_MARKDOWN, blocks, to_html

HARMLESS_TAGS = re.compile(
    r"p|br|hr|h\d|[uo]l|li|input|blockquote|pre|code|span|a|em|strong|s|table|thead|tbody|t[rhd]"
)
HARMLESS_ATTRIBUTES = {
    *("href", "target", "rel", "class", "start", "data-language", "type", "disabled", "checked")
}
PIECES = [
    *("<script>", "<img src=x onerror=a>", "[a](", "![a](", "javascript:a", "data:text/html,", ")"),
    *("https://a.example/", "<", ">", '"', "'", "&#106;", "```", "```html", "\n", "\n\n", " "),
    *("|a|\n|:-:|\n", "- [x] ", "[a]: ", "[a]", "*", "\\", "\0", "//a.example"),
]
BLOCKS = [
    *("Some **words**.", "# Title", "- a\n- b", "1. a", "2) b", "> quote", "---", "*Note* this"),
    *("```py\na = 1\n\nb = 2\n```", "````\n```\n\nx\n````", "~~~\n\nx\n~~~", "``` a ``` b"),
    *("| a |\n|---|\n| 1 |", "    indented", "- a\n\n  more", "- a\n  ```\n  x\n\n  y\n  ```"),
]


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert HARMLESS_TAGS.fullmatch(tag) and dict(attributes).keys() <= HARMLESS_ATTRIBUTES
        assert re.match(r"https?://|mailto:|\?", dict(attributes).get("href", "?"))


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_nothing_can_run_or_load(text):
    Checker().feed(to_html(text))


@given(st.lists(st.sampled_from(BLOCKS), max_size=6).map("\n\n".join))
def test_a_growing_reply_looks_the_same_in_pieces(text):
    assert "\n".join(blocks(text)) == text
    assert "".join(map(to_html, blocks(text))) == to_html(text)


def test_only_the_last_piece_of_a_growing_reply_changes():
    assert blocks("One.\n\nTwo.\n\nThr") == ["One.\n", "Two.\n", "Thr"]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("```Python\nif a: pass\n```", '<span class="k">if</span>'),
        ("```nonsense\n<a>\n```", "<code>&lt;a&gt;</code>"),
        ("see https://a.example/b", '<a href="https://a.example/b"'),
        ("open main.py", "<p>open main.py</p>"),
        ("![cat](https://a.example/c.png)", ">Image: cat</a>"),
        ("| a |\n|--:|\n| 1 |", '<td class="align-right">1</td>'),
        pytest.param("<b>" + "*" * MAX_MARKDOWN, 'verbatim">&lt;b&gt;***', id="too long"),
    ],
)
def test_rendering(text, html):
    assert html in to_html(text)
