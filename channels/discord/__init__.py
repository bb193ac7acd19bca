from core.relay import RelayChannel

from .platform import DiscordPlatform


class Discord(RelayChannel):
    """Chat with Wick through your own Discord bot."""

    dependencies = ["discord.py>=2.7.1,<3"]
    formatting = "The user writes from Discord. Keep it short; simple Markdown works."
    platform_class = DiscordPlatform
    settings = {
        "token": {
            "type": "secret",
            "default": "",
            "required": True,
            "description": "The bot's token, from the Bot page of the Developer Portal.",
        },
        "owners": {
            "default": [],
            "live": True,
            "description": "Your numeric Discord ids. /pair fills this in.",
        },
        "guests": {
            "default": [],
            "live": True,
            "description": "The ids of others who may chat, without your data or tools.",
        },
    }
