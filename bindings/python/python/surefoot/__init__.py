"""An API client runtime that never repeats a write by accident, and says whether it happened.

A generated SDK gives it typed methods. It also works without a document::

    client = surefoot.Client(base_url, contract="standard", token=token)
    response = client.request("POST", "/payments", json={"amount": 2500, "currency": "usd"})
"""

from ._native import VERSION as _VERSION
from .client import AsyncClient as AsyncClient
from .client import Client as Client
from .exports import *  # noqa: F403

__version__ = _VERSION
