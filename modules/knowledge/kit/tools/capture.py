#!/usr/bin/env python3
"""capture.py FILE... [--json]: preserves sources, and prints a link that cites each."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.argv.insert(1, "capture")
    runpy.run_path(str(Path(__file__).with_name("launch.py")), run_name="__main__")
