"""`cargo xtask test python` builds the runtime and generates the SDKs that these tests import."""

import pytest
from support import Sandbox, serving

import payments
from payments.testing import Mock


@pytest.fixture
def sandbox():
    with serving("sandbox") as info:
        yield Sandbox(info)


@pytest.fixture
def client(sandbox):
    with payments.Client(**sandbox.settings) as client:
        yield client


@pytest.fixture
def mock():
    return Mock()
