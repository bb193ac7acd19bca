"""What `run.sh` and `run.bat` do once they have found a Python."""

import os
import sys

from environment import ROOT, hand_over, prepare

prepare()
os.environ["WICK_RUN_SCRIPT"] = "1"  # lets the `update_at_start` setting take effect
hand_over(str(ROOT / "main.py"), *sys.argv[1:])
