"""The platform under test."""

import os
import shlex
import time

from support import PATIENCE

IS_WINDOWS = os.environ["SUREFOOT_PLATFORM"].startswith("windows")


def words(variable):
    """The command that starts one of the platform's programs."""
    return shlex.split(os.environ[variable])


def spelt(path):
    """A path of this machine, as the platform's programs write it."""
    return "Z:" + str(path).replace("/", "\\") if IS_WINDOWS else str(path)


def wait_until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end, "it did not happen"
        time.sleep(0.01)
