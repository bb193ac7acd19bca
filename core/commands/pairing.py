"""Letting someone in from a chat app."""

from core.api.marks import Args, command
from core.base.errors import UserError
from core.commands.group import Group, bullets


class PairingCommands(Group):
    @command(
        "pair",
        {
            "": "Get a code that tells Wick who you are in a chat app.",
            "guest": "Get a code that lets someone else in as a guest.",
        },
    )
    async def pair(self, args: Args) -> str:
        from core.relay import RelayChannel, pairing

        if not self.turn.private:
            raise UserError("Others would see the code here. Ask in the terminal or the web UI.")
        if args.text.lower() not in ("", "owner", "guest"):
            raise UserError(
                "You are already the owner here. A code is for a chat app where Wick does not "
                "know you yet, and `/pair` makes a new one."
            )
        apps = [
            slot.instance
            for slot in self.manager.plugins.running("channel")
            if isinstance(slot.instance, RelayChannel) and slot.instance.two_way
        ]
        if not apps:
            raise UserError(
                "No chat app is running. They run in `wick` or `wick serve`; see /channels."
            )
        guest = args.text.lower() == "guest"
        code = pairing.Pairing(self.manager).issue("guest" if guest else "owner")
        ways = bullets(f"**{app.name}:** {app.platform.how_to_pair(code)}" for app in apps)
        whose = "Your guest's" if guest else "Your"
        return f"{whose} code is `{code}`. It works once, for {pairing.MINUTES} minutes.\n\n{ways}"
