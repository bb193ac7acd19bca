import re
from typing import Any

import core
from core.api.matching import NoMatch
from core.base.text import clip, literal
from core.module import Args, action, command, panel, tool
from core.panels import Block

from . import names, views
from .vault import Vault

SHORT_TITLE = 80
_TITLED = re.compile(rf"([^\n]{{1,{SHORT_TITLE}}}?)(?::[ \t]|:?[ \t]*\n)")


# The methods that touch files are not async, so they run in a thread.
class Notes(core.module.Module):
    """Notes as plain Markdown files that any editor can open, with ranked search."""

    default_on = True
    on_demand = True
    hints = (
        "notes?|noted|notebook|journal|diary|obsidian|vault|memo|write-?up|jot(?:ted)?|scribbled?",
        r"(?:write|wrote|written|take|put|get) (?:\w+ ){0,3}(?:down|up)",
        r"(?:did|have) i (?:\w+ )?(?:write|written|saved?|put)|i (?:wrote|saved)|anything written",
        r"(?:save|keep|store|file|log|capture|record) (?:this|that|these|the|it|a record)",
        r"my (?:\w+ ){0,3}(?:recipes?|ideas?|drafts?)|(?:an|new) idea|idea:|the (?:\w+ )?minutes",
    )
    settings = {
        "folder": {
            "default": "",
            "description": "Where notes are kept, such as an Obsidian vault. "
            "Empty: `notes` in the home folder.",
        }
    }

    async def on_ready(self) -> None:
        self._vault = Vault(self)

    @action
    @tool
    def write(self, title: str, text: str = "", folder: str = "") -> str:
        """Save a note, or add to the note with that title."""
        return self._vault.write(title, text, folder)

    def search(self, words: str = "") -> str:
        """Search notes, or list the latest."""
        return views.listing(self._vault, words)

    def read(self, note: str) -> str:
        """Read a note."""
        found = self._vault.find(note)
        return f"**{literal(found.label)}**\n\n{names.split(self._vault.read(found))[1]}".strip()

    def edit(self, note: str, old: str, new: str) -> str:
        """Replace a passage."""
        return self._vault.edit(note, old, new)

    def move(self, note: str, title: str = "", folder: str = "") -> str:
        """Rename or move. "/" is the top folder."""
        return self._vault.move(note, title, folder.strip() or None)

    @action
    @tool
    def delete(self, note: str) -> str:
        """Delete a note."""
        return self._vault.delete(note)

    @command(
        "note",
        {
            "TEXT": "Save a note. Its first line is the title.",
            "TITLE: TEXT": "Add to the note with this title, or start it.",
            "show TITLE": "Read a note.",
            "search WORDS": "Find notes, best first.",
            "rename TITLE to NEW": "Rename a note.",
            "move TITLE to FOLDER": "Put a note in a folder.",
            "delete TITLE": "Delete a note.",
        },
    )
    def note_command(self, args: Args) -> str:
        verb, rest = "".join(args[:1]).lower(), args.after(1)
        if not args or (verb == "list" and not rest):
            return self.search()
        if verb == "help" and not rest:
            return "`/help note` shows what /note can do."
        if "\n" not in args.text:
            if verb in ("search", "find") and not re.match(r"(?i)(?:out|for|an?|some) ", rest):
                return self.search(rest)
            if verb in ("show", "delete"):
                try:
                    return self.read(rest) if verb == "show" else literal(self.delete(rest))
                except NoMatch as error:
                    advice = "To save those words as a note, start with `/note add`."
                    raise NoMatch(f"{error} {advice}") from None
            if verb in ("rename", "move") and (parts := self._note_and_target(rest)):
                title, folder = (parts[1], "") if verb == "rename" else ("", parts[1])
                return literal(self.move(parts[0], title, folder))
        return literal(self.capture(rest if verb == "add" else args.text))

    def _note_and_target(self, text: str) -> tuple[str, str] | None:
        """None unless a note is named in full: "move the piano to the hall" is a new note."""
        notes = self._vault.notes()
        for to in list(re.finditer(r"(?i) to ", text))[:10]:
            if self._vault.named(text[: to.start()], notes):
                return text[: to.start()], text[to.end() :]
        return None

    @command("notes", "Show your latest notes, or search them.", usage="[WORDS]")
    def notes_command(self, args: Args) -> str:
        return self.search(args.text)

    @panel("Notes", "note", order=40)
    def screen(self, query: dict[str, str]) -> list[Block]:
        return views.screen(self._vault, query)

    @action
    def capture(self, text: str) -> str:
        text = text.strip().replace("\r\n", "\n")
        front, body = names.split(text)
        if front:  # a whole file was pasted
            first_line = body.strip().partition("\n")[0].lstrip("# ")
            return self.write(names.title_of(text, clip(first_line, SHORT_TITLE) or "Note"), text)
        if titled := _TITLED.match(text):
            return self.write(re.sub("^#+ ", "", titled[1]), text[titled.end() :].strip(" "))
        return self.write(clip(text, SHORT_TITLE), text)

    @action
    def place(self, note: str, title: str, folder: str = "") -> str:
        return self._vault.move(note, title, folder)

    @action
    def rewrite(self, note: str, seen: str, text: str = "") -> str:
        return self._vault.rewrite(note, text, seen)

    # A record has `title`, `text`, and perhaps `folder` ("a/b") and `modified` (Unix time). Where
    # another note has its name, it is saved beside that one. Gives the numbers `added` and `known`.
    @action
    def bring_in(self, records: list[dict[str, Any]], dry_run: bool = False) -> dict[str, int]:
        return self._vault.bring_in(records, dry_run)
