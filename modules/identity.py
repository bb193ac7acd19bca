import core
from core.base.disk import read_text, write_atomic
from core.module import Args, command, tool

DEFAULT = (
    "You are Wick, a personal assistant. Be kind and brief. "
    "Use tools to act, and never claim an action that you did not take."
)
MAX_CHARS = 20_000


class Identity(core.module.Module):
    """Who Wick is: the file identity.md in the home folder."""

    default_on = True
    guests = True
    priority = 10
    on_demand = True
    hints = ("your (?:name|identity|personality|persona)", "call (?:you|yourself)")

    async def on_ready(self) -> None:
        self._file = self.manager.home.path / "identity.md"
        if not self._file.exists():
            write_atomic(self._file, f"{DEFAULT}\n")

    async def on_system_prompt(self) -> str:
        return self._text()

    def _text(self) -> str:
        return read_text(self._file).strip() if self._file.exists() else DEFAULT

    @tool(guests=False, risk="This changes Wick's instructions for every chat.")
    async def set(self, text: str) -> str:
        """Replace the text that says who you are."""
        if not 0 < len(text.strip()) <= MAX_CHARS:
            raise core.UserError(f"An identity takes 1 to {MAX_CHARS:,} characters.")
        with self.undoable("Changed Wick's identity") as change:
            change.file(self._file)
            write_atomic(self._file, f"{text.strip()}\n")
        return "Saved."

    @command(
        "identity", "Show who Wick is told to be, or replace that.", usage="[TEXT]", guests=False
    )
    async def identity(self, args: Args) -> str:
        return await self.set(args.text) if args else f"{self._text()}\n\nEdit it in `{self._file}`"
