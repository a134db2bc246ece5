"""`cargo xtask test platforms --slow` runs these once for each platform, and says how."""

import pytest
from support import Sandbox, serving


@pytest.fixture
def sandbox():
    with serving("sandbox") as info:
        yield Sandbox(info)
