import asyncio
import importlib
import sys

import core
from core.base.errors import describe
from core.base.logs import log_exception
from core.base.tasks import in_thread
from core.channel import Announcement, subcommand
from core.launch import Launch

from .link import Link


class Cli(core.channel.Channel):
    """The terminal: `wick chat`, in this process or beside it."""

    default_on = True
    own_thread = False
    formatting = "The user is in a terminal that shows Markdown."

    async def on_ready(self) -> None:
        from .server import Server

        self.server = Server(self)
        if self.manager.launch.mode != "beside":
            await self.cleanup.enter_async_context(self.server.listening())

    async def run(self) -> None:
        if not self.manager.launch.interactive:
            await asyncio.Event().wait()
        try:
            repl = await in_thread(importlib.import_module, f"{__name__}.repl")
            # Even here the REPL is a client, so it behaves the same wherever Wick runs.
            await repl.Repl(
                Link(self.manager.home), self.manager.launch.env.get("WICK_SESSION", "")
            ).run()
        except Exception as error:
            log_exception(self.name, error)
            print(f"The terminal chat failed: {describe(error)}", file=sys.stderr)
            self.manager.end(code=1)
        else:
            self.manager.end()

    async def _announce(self, message: Announcement) -> None:
        await self.server.announce(message)

    @staticmethod
    @subcommand("chat", "Chat in the terminal, or send one message with --message.")
    def chat(launch: Launch, argv: list[str]) -> int:
        from .entry import chat

        return chat(launch, argv)

    @staticmethod
    @subcommand("pipe")
    def pipe(launch: Launch, argv: list[str]) -> int:
        from .pipe import main

        return main(launch)
