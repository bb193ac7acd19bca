from core import UserError
from core.channel import Args, command
from core.relay import RelayChannel

from .platform import MatrixPlatform


class Matrix(RelayChannel):
    """Chat with Wick on Matrix, end-to-end encrypted."""

    dependencies = ["matrix-nio[e2e]>=0.26,<0.27", "vodozemac>=0.10"]
    formatting = "The user writes from Matrix. Keep it short; Markdown works."
    platform_class = MatrixPlatform
    platform: MatrixPlatform
    settings = {
        "homeserver": {
            "default": "",
            "required": True,
            "description": "The address of Wick's server, such as https://matrix.org.",
        },
        "user": {
            "default": "",
            "required": True,
            "description": "Wick's own account, such as @my-wick:matrix.org.",
        },
        "password": {
            "type": "secret",
            "default": "",
            "description": "That account's password. It is needed only to sign in once.",
        },
        "token": {
            "type": "secret",
            "default": "",
            "description": "Instead of a password: the access token of a new, unused device.",
        },
        "owners": {"default": [], "description": "Your Matrix ids, such as @me:matrix.org."},
        "guests": {
            "default": [],
            "description": "The ids of others who may chat, without your data or tools.",
        },
    }

    @command(
        "verify",
        {
            "": "Show the emoji of the Matrix verification that you started.",
            "yes": "Say that they match.",
            "no": "Say that they differ.",
        },
    )
    async def verify(self, args: Args) -> str:
        if self.turn.address.channel == self.name or not self.turn.private:
            raise UserError(
                "Use /verify in Wick's terminal or web UI. "
                "Emoji that came through this chat would prove nothing about it."
            )
        if args.text.lower() not in ("", "yes", "no"):
            raise UserError("Use `/verify`, and then `/verify yes` or `/verify no`.")
        verifier = self.platform.verifier
        return await verifier.decide(args.text.lower() == "yes") if args else verifier.describe()
