"""Clients for an API that has no document."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

from typing_extensions import Unpack

from ._base import AsyncBaseClient, BaseClient
from ._encoding import to_json
from ._setup import Sdk
from .options import Settings

Contract: TypeAlias = Literal["standard", "plain"] | Mapping[str, object]


def _sdk(contract: Contract) -> Sdk:
    return Sdk(contract if isinstance(contract, str) else to_json(contract))


class Client(BaseClient):
    """`contract` is what the server promises: `plain` is only HTTP, and `standard` keys writes."""

    def __init__(
        self,
        base_url: str,
        *,
        contract: Contract,
        token: str | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._open(_sdk(contract), base_url, token, settings)


class AsyncClient(AsyncBaseClient):
    """`contract` is what the server promises: `plain` is only HTTP, and `standard` keys writes."""

    def __init__(
        self,
        base_url: str,
        *,
        contract: Contract,
        token: str | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self._open(_sdk(contract), base_url, token, settings)
