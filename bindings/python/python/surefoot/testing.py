"""Testing your own code with no server. Keys, retries and errors all work as they really do."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from . import _native
from ._encoding import UNSET, to_json
from .meta import Headers

__all__ = ["Mock", "Reply", "Request"]


class Reply:
    """One scripted answer. `json` may be a model."""

    def __init__(
        self,
        status: int = 200,
        *,
        json: object = UNSET,
        text: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        lines = {} if json is UNSET else {"content-type": "application/json"}
        lines.update((name.lower(), value) for name, value in (headers or {}).items())
        body = text if json is UNSET else to_json(json)
        self._record: dict[str, object] = {"status": status, "headers": lines, "body": body}

    @staticmethod
    def lost() -> Reply:
        """The request arrives, and the connection breaks before any answer."""
        return Reply._fault("lost")

    @staticmethod
    def refused() -> Reply:
        """No connection can be made."""
        return Reply._fault("refused")

    @staticmethod
    def _fault(name: str) -> Reply:
        reply = Reply()
        reply._record = {"fault": name}
        return reply


class Request(NamedTuple):
    """What the mock was sent."""

    method: str
    path: str
    query: dict[str, list[str]]
    headers: Headers
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class Mock:
    """Stands in for the network: `Client(mock=mock)`."""

    def __init__(self) -> None:
        self._native = _native.Mock()

    def on(self, method: str, path: str, *replies: Reply) -> None:
        """Answers with each reply in turn, and then repeats the last. `{id}` is any segment."""
        self._native.on(method, path, to_json([reply._record for reply in replies]))

    @property
    def requests(self) -> list[Request]:
        """Every attempt so far, retries included."""
        return [
            Request(
                seen["method"],
                seen["path"],
                parse_qs(seen["query"], keep_blank_values=True),
                Headers(list(seen["headers"].items())),
                seen["body"],
            )
            for seen in json.loads(self._native.requests())
        ]
