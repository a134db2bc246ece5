"""A successful reply, before or beside its typed value."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar, overload

from . import _native
from ._cached import cached_property
from ._reading import Reader, parse_json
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
        """The body in its declared charset, or UTF-8. Invalid bytes raise `DecodeError`."""
        return self._reply.text()

    def json(self, **options: Any) -> Any:
        """The body as plain values. The options are those of `json.loads`."""
        return parse_json(self._reply, self.text, **options)

    @overload
    def decode(self, as_type: type[T]) -> T: ...
    @overload
    def decode(self, as_type: object) -> Any: ...
    def decode(self, as_type: object) -> Any:
        """The body as one of an SDK's types, such as that of a write which was resumed."""
        return Reader(as_type).whole(self._reply)

    def __repr__(self) -> str:
        return f"<Response {self.status}>"


class RawResponse(Response, Generic[T_co]):
    """What a method of `with_raw_response` returns."""

    def __init__(self, reply: _native.Reply, read: Callable[[_native.Reply], T_co]) -> None:
        super().__init__(reply)
        self._read = read

    @cached_property
    def value(self) -> T_co:
        """What the method would have returned. It is decoded when first asked for."""
        return self._read(self._reply)
