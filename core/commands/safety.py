"""Reading the audit log, and vouching for a chat."""

from core.api.marks import Args, command
from core.base.errors import UserError
from core.base.text import fenced
from core.commands.group import Group

SHOWN, MAX_SHOWN = 10, 1000


class SafetyCommands(Group):
    @command("audit", "Show the latest risky tool calls.", usage="[TOOL] [COUNT]")
    async def audit(self, args: Args) -> str:
        if not self.turn.private:
            raise UserError("Ask me that in a private chat.")
        limit = next((int(word[:9]) for word in args if word.isdecimal()), SHOWN)
        tool = next((word.lower() for word in args if not word.isdecimal()), "")
        entries = self.manager.agent.calls.audit.latest(min(max(limit, 1), MAX_SHOWN), tool)
        blocks = [
            f"{self.manager.local(e.time):%Y-%m-%d %H:%M:%S} chat {e.chat}, {e.caller}\n"
            f"{e.tool} {e.arguments}\n{e.decision} → {e.outcome}"
            for e in reversed(entries)
        ]
        return fenced("\n\n".join(blocks)) if blocks else "No such calls are on record."

    @command("trust", "Stop the extra questions in this chat, until more outside text arrives.")
    async def trust(self, args: Args) -> str:
        if not self.turn.private:
            raise UserError("Others can write here, so I keep asking.")
        if not self.manager.agent.approvals.trust(self.turn):
            return "This chat holds no text from outside."
        return "I will treat what this chat holds so far as yours. New outside text ends that."
