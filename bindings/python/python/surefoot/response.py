"""A successful reply, before or beside its typed value."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar, overload

from . import _native
from ._cached import cached_property
from .errors import from_parts, unreadable
from .meta import Headers, Meta, read_meta

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Response:
    """A reply's status, headers, envelope and body. A stream's or a download's body is empty."""

    def __init__(self, reply: _native.Reply) -> None:
        self._reply = reply

    @property
    def status(self) -> int:
        return self._reply.status()

    @cached_property
    def headers(self) -> Headers:
        return Headers(self._reply.headers())

    @cached_property
    def meta(self) -> Meta:
        return read_meta(json.loads(self._reply.meta()))

    @property
    def content(self) -> bytes:
        return self._reply.body()

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self, **options: Any) -> Any:
        """The body as plain values. The options are those of `json.loads`."""
        return parse_json(self._reply, self.content, **options)

    @overload
    def decode(self, as_type: type[T]) -> T: ...
    @overload
    def decode(self, as_type: object) -> Any: ...
    def decode(self, as_type: object) -> Any:
        """The body as one of an SDK's types, such as that of a write which was resumed."""
        try:
            from ._decoding import decoder_for

            return decoder_for(as_type)(self._reply, self.content)
        except Exception as error:
            raise unreadable(self._reply, error)  # noqa: B904

    def __repr__(self) -> str:
        return f"<Response {self.status}>"


class RawResponse(Response, Generic[T_co]):
    """What a method of `with_raw_response` returns."""

    def __init__(self, reply: _native.Reply, read: Callable[[_native.Reply, bytes], T_co]) -> None:
        super().__init__(reply)
        self._read = read

    @cached_property
    def value(self) -> T_co:
        """What the method would have returned. It is decoded when first asked for."""
        return self._read(self._reply, self.content)


def parse_json(reply: _native.Reply, data: bytes, **options: Any) -> Any:
    try:
        return json.loads(data, **options)
    except json.JSONDecodeError as error:
        problem = f"is not JSON at {error.lineno}:{error.colno}" if data else "is empty"
    except (ValueError, RecursionError, MemoryError):
        problem = "is not JSON that Python can read"
    # Raised out here, so that it has no context that holds the body.
    raise from_parts(reply.undecodable(f"the reply {problem}"))
