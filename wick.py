"""Starts Wick. An installed copy keeps its code in `wick-app`, where no other package can clash."""

import sys
from pathlib import Path

if (_app := Path(__file__).with_name("wick-app")).is_dir():
    sys.path.insert(0, str(_app))


def main() -> None:
    from core.cli.main import main

    main()


if __name__ == "__main__":
    main()
