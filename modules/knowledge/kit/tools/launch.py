"""Runs `wick workspace` on the workspace that holds this file. It needs only Python."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def wick() -> list[str]:
    """The Wick that set this workspace up on this machine, or else the one on the PATH."""
    local = ROOT / ".agents" / "local.json"
    if local.is_file():
        command: list[str] = json.loads(local.read_text(encoding="utf-8-sig"))["command"]
        if all(Path(part).exists() for part in command):
            return command
    if found := shutil.which("wick"):
        return [found]
    sys.exit("Wick was not found. Install it, then run `wick workspace upgrade` here.")


if __name__ == "__main__":
    sys.exit(subprocess.call([*wick(), "workspace", "--root", str(ROOT), *sys.argv[1:]]))
