import re
from urllib.parse import unquote

import pytest

from core import UserError
from core.panels import Form, Markdown, Request, Section
from core.testing.harness import until


@pytest.fixture
def module(chat):
    return chat.module("knowledge")


def only(kind, blocks):
    (block,) = [block for block in blocks if isinstance(block, kind)]
    return block


async def test_browse_search_and_open_a_cited_source(module, root, workspace):
    source = workspace("capture", root.put("my (a).md", "<b>Oak</b> ``` beams"))["sources"][0]
    root.put("wiki/Old Mill.md", f"# The mill\n\nOak beams. {source['citation']}")
    links = "[[old mill|it]] [b](<Old Mill.md#x>) `[[code]]` [web](https://example.org) [c][r]"
    root.put("wiki/town.md", f"{links}\n\n[r]: Old%20Mill.md\n```\n[[fenced]]\n```")
    mill = "?page=wiki/Old%20Mill.md"
    assert only(Markdown, module.wiki_panel({"page": "town"})).text == (
        f"[it]({mill}) [b]({mill}) `[[code]]` [web](https://example.org) [c][r]"
        f"\n\n[r]: {mill}\n```\n[[fenced]]\n```"
    )
    assert only(Section, module.wiki_panel({})).items[0].title == "The mill"
    (hit,) = only(Section, module.wiki_panel({"q": "BEAM"})).items
    page = module.wiki_panel(hit.link.query)
    assert [row.detail for row in only(Section, page).items] == ["wiki/town.md"]
    cited = unquote(re.search(r"\(\?page=(\S+)\)", only(Markdown, page).text)[1])
    opened = module.wiki_panel({"page": cited})
    assert "````\n<b>Oak</b> ``` beams\n````" in only(Markdown, opened).text
    assert [row.title for row in only(Section, opened).items] == ["The mill"]
    assert module.file_route(Request({"name": cited})).content == b"<b>Oak</b> ``` beams"
    (row,) = only(Section, module.wiki_panel({"tab": "sources"})).items
    assert row.link.query == {"page": cited}


@pytest.mark.parametrize("name", ["../config.yaml", ".env", "link.md"])
async def test_private_files_are_not_served(module, root, home, name):
    root.put(".env", "timezone")
    (root.path / "link.md").symlink_to(home / "config.yaml")
    assert "timezone" not in str(module.wiki_panel({"page": name}))
    with pytest.raises(UserError):
        module.file_route(Request({"name": name}))


async def test_answer_and_clear_an_inbox_item(module, root):
    root.put("inbox/van.md", "\ufeff# Van?\r\n\r\nBig or small?\r\n\r\n**ANSWER:**\r\n")
    action = only(Form, module.wiki_panel({"tab": "inbox"})).action
    getattr(module, action.method)(**action.args, text="Big")
    assert "**ANSWER:** Big" in root["inbox/van.md"]
    (action,) = only(Markdown, module.wiki_panel({"tab": "inbox"})).actions
    getattr(module, action.method)(**action.args)
    assert "> **ANSWER:** Big" in root["wiki/outcomes.md"] and "inbox/van.md" not in root


async def test_the_sync_button_reports_when_it_is_done(chat, module, model, root):
    root.put("a.txt", "Oak is hard.")
    model.script("- Oak is hard.")
    await module.start_sync()
    assert "added 1 claim" in (await until(lambda: chat.announced))[0]
