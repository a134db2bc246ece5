"""Clients for an API that has no document."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

from typing_extensions import Unpack

from ._base import AsyncBaseClient, BaseClient, _Client
from ._encoding import to_json
from ._setup import Sdk
from .options import Settings

Contract: TypeAlias = Literal["standard", "plain"] | Mapping[str, object]


class _WithoutDocument(_Client):
    def __init__(
        self,
        base_url: str,
        *,
        contract: Contract,
        token: str | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        api = contract if isinstance(contract, str) else to_json(contract)
        self._open(Sdk(api), base_url, token, settings)


class Client(BaseClient, _WithoutDocument):
    """`contract` is what the server promises: `plain` is only HTTP, and `standard` keys writes."""


class AsyncClient(AsyncBaseClient, _WithoutDocument):
    """The same as `Client`, for asyncio."""
