"""`wick update`: back up, fast-forward and reinstall a git checkout."""

import argparse
import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from core.base.errors import UserError
from core.base.home import APP
from core.config.config import Config
from core.launch import Launch
from core.runtime import loader

FETCH_SECONDS = 60


def main(launch: Launch, argv: list[str]) -> int:
    argparse.ArgumentParser(prog="wick update", description=__doc__).parse_args(argv)
    if not (APP / ".git").exists():
        print(
            f"This Wick is not a git checkout. Back up with `wick backup`, then run:\n{_upgrade()}"
        )
    elif _update(launch):
        print("Updated. If Wick is running, /restart starts the new version.")
    else:
        print("Wick is up to date.")
    return 0


def at_start(launch: Launch) -> bool:
    """Update if the settings ask for it. Wick starts whether or not that works."""
    if not (APP / ".git").exists() or not Config(launch.home.config, launch.env).get(
        "update_at_start"
    ):
        return False
    try:
        return _update(launch)
    except UserError as error:
        print(f"Not updated. {error}", file=sys.stderr)
        return False


def _update(launch: Launch) -> bool:
    if _git("status", "--porcelain", "--untracked-files=no"):
        raise UserError("This checkout has local changes, so I left it alone.")
    _git("fetch", "--quiet")
    ahead, behind = map(
        int, _git("rev-list", "--left-right", "--count", "HEAD...@{upstream}").split()
    )
    if not behind:
        return False
    if ahead:
        raise UserError("This checkout has commits of its own, so I left it alone.")
    if launch.home.database.exists():
        _step("The backup", sys.executable, APP / "main.py", "--home", launch.home.path, "backup")
    _git("merge", "--ff-only", "--quiet", "@{upstream}")
    if Path(sys.prefix).resolve() == (APP / ".venv").resolve():
        _step("Reinstalling", sys.executable, APP / "scripts/environment.py")
    elif _git("diff", "--name-only", "ORIG_HEAD", "HEAD", "--", "pyproject.toml"):
        _step("Reinstalling", *loader.installer(), "--editable", APP)
    return True


def _step(name: str, *command: object) -> None:
    if subprocess.call(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=sys.stderr):
        raise UserError(f"{name} failed; the reason is above.")


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(APP), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            timeout=FETCH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UserError(f"`git {arguments[0]}` could not run, or took too long.") from None
    if done.returncode:
        raise UserError(f"`git {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def _upgrade() -> str:
    """Wick is on no index, so the command names the place that it was installed from."""
    try:
        origin = json.loads(
            metadata.distribution("wick-agent").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        origin = {}
    source = ("git+" if "vcs_info" in origin else "") + origin.get("url", "PATH-OR-GIT-URL")
    if (Path(sys.prefix) / "pipx_metadata.json").exists():
        return "pipx reinstall wick-agent"
    if (Path(sys.prefix) / "uv-receipt.toml").exists():
        return "uv tool upgrade --reinstall wick-agent"
    return loader.install_command(["--upgrade", "--force-reinstall", source]).strip("`")
