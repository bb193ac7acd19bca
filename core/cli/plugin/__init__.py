"""`wick plugin`: write, check, install, update and remove modules and channels."""

import argparse
from pathlib import Path

from core.base.errors import UserError
from core.cli.plugin import check, scaffold
from core.cli.plugin.installed import Installed
from core.launch import Launch


def main(launch: Launch, argv: list[str]) -> int:
    options = _parser().parse_args(argv or ["--help"])
    installed = Installed(launch)
    try:
        match options.verb:
            case "new":
                scaffold.create(options.name, options.kind, options.into)
            case "check":
                check.run(installed.path_of(options.path), launch.home)
            case "install":
                installed.install(options.source, options.ref, options.path, options.yes)
            case "update":
                return installed.update(options.name, options.ref, options.yes)
            case "remove":
                installed.remove(options.name)
            case _:
                installed.show()
    except OSError as error:
        raise UserError(f"{error.filename or 'A file'}: {error.strerror or error}.") from None
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="wick plugin")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND")

    def verb(name: str, about: str) -> argparse.ArgumentParser:
        return verbs.add_parser(name, help=about, description=about)

    new = verb("new", "Start a module or channel, with a test.")
    new.add_argument("name", metavar="NAME")
    new.add_argument(
        "--channel",
        action="store_const",
        const="channel",
        dest="kind",
        default="module",
        help="a channel instead of a module",
    )
    new.add_argument(
        "--into",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where to put its folder (default: here)",
    )

    about = "Validate a plugin, and show its tools and their cost. This runs its code."
    verb("check", about).add_argument(
        "path",
        nargs="?",
        default=".",
        metavar="PATH",
        help="a file, a folder or an installed plugin's name",
    )

    install = verb("install", "Add a plugin, switched off. None of its code is run.")
    install.add_argument("source", metavar="SOURCE", help="a git URL, folder, archive or .py file")
    install.add_argument(
        "--path", default="", help="where in the source it is, if there are several"
    )

    verb("list", "Show the plugins that did not come with Wick.")
    update = verb("update", "Fetch one plugin again, or all of them.")
    update.add_argument("name", nargs="?", metavar="NAME")
    for fetching in (install, update):
        fetching.add_argument("--ref", help="the branch, tag or commit to stay on")
        fetching.add_argument(
            "-y", "--yes", action="store_true", help="install its dependencies without asking"
        )

    verb("remove", "Take a plugin and its settings away.").add_argument("name", metavar="NAME")
    return parser
