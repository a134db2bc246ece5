"""Replies that arrive in parts: events and files. Nothing is read ahead."""

from __future__ import annotations

import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from typing_extensions import Self

from . import _native
from ._cached import cached_property
from ._waiting import wait, wait_async
from .response import Response

if TYPE_CHECKING:
    from ._native import _Item

T = TypeVar("T")


@dataclass(frozen=True)
class StreamEvent(Generic[T]):
    data: T
    name: str
    """The event's type, which is `message` unless the server gives another."""
    id: str | None


class _Open:
    """Its connection closes at its end, on leaving `with`, or when it is dropped."""

    def __init__(self, sequence: _native.Sequence) -> None:
        self._sequence = sequence

    @cached_property
    def response(self) -> Response:
        """The reply's status and headers."""
        reply = self._sequence.reply()
        assert reply is not None
        return Response(reply)

    def close(self) -> None:
        """Closes the connection. Whoever is waiting for more sees the end."""
        self._sequence.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _AsyncOpen(_Open):
    async def aclose(self) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class _Events(_Open, Generic[T]):
    def __init__(
        self, sequence: _native.Sequence, read: Callable[[_native.Reply, bytes], T]
    ) -> None:
        super().__init__(sequence)
        self._read = read

    @property
    def cursor(self) -> str:
        """Where a stream that can be resumed goes on after the last event, for `start_at`."""
        cursor = self._sequence.cursor()
        assert cursor is not None
        return cursor

    def _event(self, item: _Item) -> StreamEvent[T]:
        data, details, reply = item
        return StreamEvent(self._read(reply, data), **json.loads(details))


class Stream(_Events[T]):
    """An iterator over the data of each event."""

    def events(self) -> Iterator[StreamEvent[T]]:
        """The events with their names and ids."""
        while item := wait(self._sequence.next()):
            yield self._event(item)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if item := wait(self._sequence.next()):
            return self._read(item[2], item[0])
        raise StopIteration


class AsyncStream(_Events[T], _AsyncOpen):
    """An async iterator over the data of each event."""

    async def events(self) -> AsyncIterator[StreamEvent[T]]:
        """The events with their names and ids."""
        while item := await wait_async(self._sequence.next()):
            yield self._event(item)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if item := await wait_async(self._sequence.next()):
            return self._read(item[2], item[0])
        raise StopAsyncIteration


class Download(_Open):
    """A file, as an iterator over its pieces. A broken transfer continues by itself."""

    def save(self, path: str | os.PathLike[str]) -> int:
        """Writes it to a file, which appears only when it is whole. Returns its length."""
        return wait(self._sequence.save(os.fspath(path)))

    def read(self) -> bytes:
        """All of it, up to `max_reply_bytes`."""
        return wait(self._sequence.read())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> bytes:
        if item := wait(self._sequence.next()):
            return item[0]
        raise StopIteration


class AsyncDownload(_AsyncOpen):
    """A file, as an async iterator over its pieces. A broken transfer continues by itself."""

    async def save(self, path: str | os.PathLike[str]) -> int:
        """Writes it to a file, which appears only when it is whole. Returns its length."""
        return await wait_async(self._sequence.save(os.fspath(path)))

    async def read(self) -> bytes:
        """All of it, up to `max_reply_bytes`."""
        return await wait_async(self._sequence.read())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if item := await wait_async(self._sequence.next()):
            return item[0]
        raise StopAsyncIteration
