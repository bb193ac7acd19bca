#!/usr/bin/env python3
"""complete.py [--page PAGE] [--json]: verifies the captures, wiki/ and inbox/."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.argv.insert(1, "complete")
    runpy.run_path(str(Path(__file__).with_name("launch.py")), run_name="__main__")
