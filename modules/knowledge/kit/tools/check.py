#!/usr/bin/env python3
"""check.py [PAGE...] [--json]: verifies the captures and the links of some pages."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.argv.insert(1, "check")
    runpy.run_path(str(Path(__file__).with_name("launch.py")), run_name="__main__")
