"""`wick plugin new`: a plugin that works, and a test that shows it."""

import keyword
import re
from pathlib import Path
from string import Template

from core.base.errors import UserError
from core.base.home import Home
from core.base.text import snake_case
from core.cli.plugin import declared
from core.runtime.catalog import Kind, Listing

_MODULE = '''\
import core


class $Class(core.module.Module):
    """Greets people. This line is shown in the list of modules."""

    settings = {"greeting": {"default": "Hello", "description": "The word to greet with."}}

    async def greet(self, name: str) -> str:
        """Greet someone.

        Args:
            name: Who to greet.
        """
        return f"{self.config.get('greeting')}, {name}!"

    @core.module.command("$name-hello", help="Greet someone, without the model.", usage="NAME")
    async def command(self, args: list) -> str:
        return await self.greet(" ".join(args) or "you")
'''

_MODULE_TEST = """\
from pathlib import Path

PLUGIN = Path(__file__).parent.parent


async def test_the_model_can_call_the_tool(wick):
    wick.add(PLUGIN)
    await wick.start("$name")
    assert await wick.call("${name}_greet", name="world") == "Hello, world!"


async def test_the_command_follows_the_setting(wick):
    wick.add(PLUGIN)
    await wick.start("$name", config={"modules": {"$name": {"greeting": "Hi"}}})
    assert await wick.say("/$name-hello world") == "Hi, world!"
"""

_CHANNEL = '''\
import asyncio

import core


class $Class(core.channel.Channel):
    """Answers each line written to $name-in.txt in the home folder, in $name-out.txt."""

    async def run(self) -> None:
        inbox = self.manager.home.path / "$name-in.txt"
        while True:
            if inbox.exists():
                taken = inbox.replace(inbox.with_suffix(".read"))
                for line in filter(str.strip, taken.read_text(encoding="utf-8").splitlines()):
                    await self.announce(await self.send("user", line))
            await asyncio.sleep(0.2)

    async def _announce(self, message: str) -> None:
        with (self.manager.home.path / "$name-out.txt").open("a", encoding="utf-8") as outbox:
            outbox.write(f"{message}\\n")
'''

_CHANNEL_TEST = """\
from pathlib import Path

from core.testing.harness import until

PLUGIN = Path(__file__).parent.parent


async def test_a_line_gets_the_models_answer(wick, model, home):
    model.script("Hello to you.")
    (home / "$name-in.txt").write_text("Hello")
    wick.add(PLUGIN, "channel")
    await wick.start(channels=["$name"])
    outbox = home / "$name-out.txt"
    assert await until(lambda: outbox.exists() and outbox.read_text()) == "Hello to you.\\n"
"""

_PYTEST = """\
[pytest]
# `wick` makes `core` importable, and the fixtures are `home`, `model` and `wick`.
addopts = -p wick -p core.testing.fixtures
asyncio_mode = auto
asyncio_default_fixture_loop_scope = function
"""

_README = """\
# $name

A $kind for Wick.

- Install it with `wick plugin install URL_OR_FOLDER`, then say `/$kind $name on`.
- Test it with `python -m pytest`, where Wick and its `test` extra are installed.
"""


def create(typed: str, kind: Kind, into: Path) -> None:
    words = re.split(r"[ _-]+", snake_case(typed.strip()))
    class_name = "".join(word.title() for word in words)
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]{0,39}", class_name) or keyword.iskeyword(class_name):
        raise UserError(
            "Choose a name of up to 40 letters, digits and hyphens, such as plant-care."
        )
    name = snake_case(class_name)
    if name.startswith(("test_", "conftest")):
        raise UserError("Wick takes a folder with such a name for tests. Choose another.")
    folder = into.expanduser() / name
    declared.check_name(Listing(kind, name, "home", folder, class_name=class_name), Home(folder))
    if folder.exists():
        raise UserError(f"{folder} already exists, so I left it alone.")
    files = {
        f"{kind}.py": _MODULE if kind == "module" else _CHANNEL,
        f"tests/test_{name}.py": _MODULE_TEST if kind == "module" else _CHANNEL_TEST,
        "pytest.ini": _PYTEST,
        "README.md": _README,
        ".gitignore": "__pycache__/\n.pytest_cache/\n.venv/\n",
    }
    (folder / "tests").mkdir(parents=True)
    for file, template in files.items():
        text = Template(template).substitute(name=name, Class=class_name, kind=kind)
        (folder / file).write_text(text, encoding="utf-8")
    print(
        f"Made {folder}. The {kind} is in {kind}.py. Next:\n"
        f"  cd {folder}\n  python -m pytest\n  wick plugin check\n  wick plugin install ."
    )
