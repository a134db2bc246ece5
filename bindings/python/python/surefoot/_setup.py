"""Builds the core's client from an SDK's facts and an application's settings."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._encoding import to_json
from ._tracing import start_span
from .credentials import to_native
from .errors import invalid
from .events import listener
from .options import Options, Settings, record

_NETWORK = ("connect_timeout", "proxy", "root_certificates", "client_certificate", "http2")
_POOL = ("max_connections", "max_idle_connections", "idle_connection_timeout")
_PLAIN = ("principal", "region", "budget", "pacing", "allow_plain_http")


@dataclass(frozen=True)
class Sdk:
    """The API's descriptor, and what its team calls things."""

    api: str
    name: str | None = None
    version: str | None = None
    credential_variable: str | None = None
    base_url_variable: str | None = None
    environments: Mapping[str, str] | None = None

    def base_url(self, given: str | None, environment: str | None) -> str | None:
        if environment is None:
            return _variable(self.base_url_variable) if given is None else given
        known = self.environments or {}
        if given is not None:
            raise invalid("give either `base_url` or `environment`")
        if environment not in known:
            names = ", ".join(map(repr, known))
            raise invalid(f"there is no environment {environment!r}; there are {names}")
        return known[environment]


def _variable(name: str | None) -> str | None:
    return (os.environ.get(name, "").strip() or None) if name else None


def connect(sdk: Sdk, base_url: str | None, token: str | None, given: Settings) -> _native.Client:
    named = given.get("credentials") or {}
    credential = given.get("credential")
    if token is not None and credential is not None:
        raise invalid("give either `token` or `credential`")
    if credential is None:
        credential = _variable(sdk.credential_variable) if token is None and not named else token
    credentials = [(None, credential), *named.items()]

    def some(names: Any) -> dict[str, object]:
        return record({name: value for name, value in given.items() if name in names})

    journal, mock, on_event = given.get("journal"), given.get("mock"), given.get("on_event")
    version = ".".join(map(str, sys.version_info[:2]))
    settings = {
        "base_url": base_url,
        "name": sdk.name,
        "version": sdk.version,
        "platform": f"python/{version} {sys.platform}-{platform.machine().lower()}",
        "journal": None if journal is None else os.fspath(journal),
        "network": some(_NETWORK + _POOL) or None,
        "options": some(Options.__optional_keys__ - {"cancel"}),
        **some(_PLAIN),
    }
    native = _native.Client(
        sdk.api,
        to_json(settings),
        [(scheme, to_native(one)) for scheme, one in credentials if one is not None],
        listener(on_event),
        on_event is not None,
        start_span,
        mock._native if mock else None,
    )
    cancel = given.get("cancel")
    return native.with_cancel(cancel._native) if cancel else native
