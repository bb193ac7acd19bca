"""Starts Wick. An installed copy keeps its code in `wick-app`, where no other package can clash."""

import sys
from pathlib import Path

_app = Path(__file__).with_name("wick-app")
sys.path.insert(0, str(_app if _app.is_dir() else Path(__file__).parent))


def main() -> None:
    from core.cli.main import main

    main()


if __name__ == "__main__":
    main()
