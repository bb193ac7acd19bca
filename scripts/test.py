"""Installs the test tools and runs the quick tests. Any arguments go to pytest."""

import os
import sys

from environment import ROOT, hand_over, prepare

prepare("dev")
os.chdir(ROOT)
hand_over(
    "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal", *sys.argv[1:]
)
