from core.relay import RelayChannel

from .platform import TelegramPlatform


class Telegram(RelayChannel):
    """Chat with Wick through your own Telegram bot."""

    dependencies = ["python-telegram-bot>=22.8,<23"]
    enabled_by_env = ["TELEGRAM_BOT_TOKEN"]
    formatting = "The user writes from Telegram. Keep it short; simple Markdown works."
    platform_class = TelegramPlatform
    settings = {
        "token": {
            "type": "secret",
            "default": "",
            "required": True,
            "env": "TELEGRAM_BOT_TOKEN",
            "description": "The bot's token, from @BotFather.",
        },
        "owners": {
            "default": [],
            "live": True,
            "description": "Your numeric Telegram ids. /pair fills this in.",
        },
        "guests": {
            "default": [],
            "live": True,
            "description": "The ids of others who may chat, without your data or tools.",
        },
        "api_url": {
            "default": "https://api.telegram.org",
            "description": "The root of the Bot API server, if you host your own.",
        },
    }
