"""Roles: Markdown files that say what a sub-agent is for, and what it may use."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from core import UserError
from core.base import frontmatter
from core.base.errors import describe
from core.base.home import Home
from core.base.reach import workspace_file
from core.base.text import clip

SHIPPED = Path(__file__).with_name("roles")
MAX_ROLES = 100  # in one folder
MAX_ROUNDS = 200


@dataclass(frozen=True)
class Role:
    name: str
    description: str = ""
    instructions: str = ""
    tools: tuple[str, ...] | None = None  # None: all that its starter has
    needs: tuple[str, ...] = ()  # modules
    model: str = ""
    max_rounds: int | None = None


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:40].strip("-")


def load(home: Home, workspace: Path) -> tuple[dict[str, Role], dict[Path, str]]:
    """The roles, and why any file was skipped. The user's replace shipped ones of the same name."""
    roles, problems = {}, {}
    for folder in (SHIPPED, home.path / "agents", in_workspace := workspace / ".agents/agents"):
        for file in sorted(filter(Path.is_file, folder.glob("*.[mM][dD]")))[:MAX_ROLES]:
            try:
                if folder is in_workspace:
                    workspace_file(home, workspace, file.relative_to(workspace))
                status = file.stat()
                role = _read(file, status.st_mtime_ns, status.st_size)
                roles[role.name] = role
            except (UserError, OSError) as error:
                problems[file] = describe(error)
    return dict(sorted(roles.items())), problems


@lru_cache(maxsize=512)
def _read(file: Path, *stamp: int) -> Role:
    fields, body = frontmatter.read(file)

    def text(key: str) -> str:
        return frontmatter.text_of(fields.get(key))

    def names(key: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[\w*]+", text(key).lower()))

    rounds = text("max_rounds")
    if rounds and not (rounds.isdecimal() and 0 < int(rounds[:9]) <= MAX_ROUNDS):
        raise UserError(f"`max_rounds` should be a number from 1 to {MAX_ROUNDS}.")
    if not (body and (name := slug(text("name") or file.stem))):
        raise UserError("It needs a name and some instructions.")
    return Role(
        name,
        clip(text("description") or body, 200),
        body,
        names("tools") if "tools" in fields else None,
        names("needs"),
        "" if text("model") == "inherit" else text("model"),
        int(rounds) if rounds else None,
    )
