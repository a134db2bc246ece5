"""Runs a program with a folder of packages: `launch.py SITE PROGRAM ARGUMENT…`."""

import runpy
import sys
from pathlib import Path

_, site, *sys.argv = sys.argv
sys.path[:1] = [str(Path(sys.argv[0]).parent), site]
runpy.run_path(sys.argv[0], run_name="__main__")
